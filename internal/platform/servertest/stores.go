package servertest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// Store is a database server on loopback, with nothing in it. scripts/install-test-tools installs the programs.
//
// Redis, MongoDB and InfluxDB need no login. PostgreSQL has the user "admin" and MariaDB the user "root", without a
// password; any other user of PostgreSQL needs one.
type Store struct {
	Port    int
	process *Process
	// kind, ready and server say how to start it, and logPath where it writes.
	kind, ready, logPath string
	server               *exec.Cmd
}

// StartStore runs "redis", "postgres", "mysql", "mongo" or "influxdb" until the test ends.
func StartStore(t testing.TB, kind string) *Store {
	t.Helper()
	dir, remove, err := TempDir()
	testkit.Check(t, err)
	t.Cleanup(remove)
	s, err := prepareStore(t, kind, dir)
	testkit.Check(t, err)
	s.Start(t)
	t.Cleanup(s.Stop)
	return s
}

func prepareStore(t testing.TB, kind, dir string) (*Store, error) {
	t.Helper()
	s := &Store{Port: FreePort(), kind: kind, logPath: filepath.Join(dir, "log")}
	port, data := strconv.Itoa(s.Port), filepath.Join(dir, "data")
	var server *exec.Cmd
	var ready string
	switch kind {
	case "redis":
		server = exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", "")
		ready = redisReady
	case "mongo":
		server = exec.Command(FindProgram("mongod", ToolsDir()),
			"--bind_ip", "127.0.0.1", "--port", port, "--dbpath", dir, "--nounixsocket")
		ready = "Waiting for connections"
	case "influxdb":
		server = exec.Command(FindProgram("influxd", ToolsDir()), "run", "-config", os.DevNull)
		ready = "Listening for signals"
		server.Env = []string{
			"INFLUXDB_HTTP_BIND_ADDRESS=" + Loopback(s.Port),
			"INFLUXDB_BIND_ADDRESS=" + Loopback(FreePort()), "INFLUXDB_REPORTING_DISABLED=true",
			"INFLUXDB_META_DIR=" + dir + "/meta", "INFLUXDB_DATA_DIR=" + data,
			"INFLUXDB_DATA_WAL_DIR=" + dir + "/wal", "HOME=" + dir,
		}
	case "mysql":
		server, ready = prepareMariaDB(t, data, port), "ready for connections"
	case "postgres":
		return preparePostgres(dir)
	default:
		t.Fatalf("no such store: %s", kind)
	}
	s.server, s.ready = server, ready
	return s, nil
}

// Start runs the server again after Stop, with the same port and data.
func (s *Store) Start(t testing.TB) {
	t.Helper()
	testkit.Check(t, s.start())
}

func (s *Store) start() (err error) {
	cmd := exec.Command(s.server.Path, s.server.Args[1:]...)
	cmd.Dir, cmd.Env = s.server.Dir, s.server.Env
	s.process, err = StartProcess(s.logPath, cmd)
	if err != nil {
		return err
	}
	return s.process.Await(context.Background(), s.kind, func() bool {
		return strings.Contains(s.process.Output(), s.ready)
	})
}

// Stop ends the server.
func (s *Store) Stop() {
	// PostgreSQL waits for its clients after SIGTERM, and keeps its shared memory after SIGKILL.
	if s.process.Running() && s.kind == "postgres" {
		_ = s.process.cmd.Process.Signal(syscall.SIGQUIT) // fails only when it has ended already
		<-s.process.exited
	}
	s.process.Kill()
}

func prepareMariaDB(t testing.TB, data, port string) *exec.Cmd {
	t.Helper()
	options := []string{
		"--no-defaults", "--datadir=" + data, "--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0",
	}
	if os.Getuid() == 0 {
		options = append(options, "--user=root")
	}
	install := slices.Concat(options, []string{"--auth-root-authentication-method=normal", "--skip-test-db"})
	_, err := Output(exec.Command("mariadb-install-db", install...))
	testkit.Check(t, err)
	options = append(options, "--bind-address=127.0.0.1", "--port="+port, "--socket="+data+".sock")
	return exec.Command(FindProgram("mariadbd", "/usr/sbin"), options...)
}
