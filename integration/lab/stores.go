package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Store is a database server on loopback, with nothing in it. scripts/install-test-tools installs the programs.
//
// Redis, MongoDB and InfluxDB need no login. PostgreSQL has the user "admin" and MariaDB the user "root", without a password;
// any other user of PostgreSQL needs one.
type Store struct {
	Port    int
	process *process
}

// StartStore runs "redis", "postgres", "mysql", "mongo" or "influxdb" until the test ends.
func StartStore(t testing.TB, kind string) *Store {
	t.Helper()
	dir, remove, err := tempDir()
	Check(t, err)
	t.Cleanup(remove)
	s := &Store{Port: FreePort()}
	port, data := strconv.Itoa(s.Port), filepath.Join(dir, "data")
	var server *exec.Cmd
	var ready string
	switch kind {
	case "redis":
		server, ready = exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", ""), "Ready to accept"
	case "mongo":
		server, ready = exec.Command(program("mongod", tools()), "--bind_ip", "127.0.0.1", "--port", port, "--dbpath", dir, "--nounixsocket"), "Waiting for connections"
	case "influxdb":
		server, ready = exec.Command(program("influxd", tools()), "run", "-config", os.DevNull), "Listening for signals"
		server.Env = []string{
			"INFLUXDB_HTTP_BIND_ADDRESS=" + loopback(s.Port), "INFLUXDB_BIND_ADDRESS=" + loopback(FreePort()), "INFLUXDB_REPORTING_DISABLED=true",
			"INFLUXDB_META_DIR=" + dir + "/meta", "INFLUXDB_DATA_DIR=" + data, "INFLUXDB_DATA_WAL_DIR=" + dir + "/wal", "HOME=" + dir,
		}
	case "mysql":
		server, ready = prepareMariaDB(t, data, port), "ready for connections"
	case "postgres":
		server, ready = preparePostgres(t, data, port), "ready to accept connections"
	default:
		t.Fatalf("no such store: %s", kind)
	}
	s.process, err = startProcess(filepath.Join(dir, "log"), server)
	Check(t, err)
	t.Cleanup(s.Stop)
	Check(t, s.process.await(context.Background(), kind, func() bool { return strings.Contains(s.process.output(), ready) }))
	return s
}

// Stop ends the server.
func (s *Store) Stop() {
	// PostgreSQL waits for its clients after SIGTERM, and keeps its shared memory after SIGKILL.
	if s.process.running() && strings.Contains(s.process.cmd.String(), "postgres") {
		_ = s.process.cmd.Process.Signal(syscall.SIGQUIT) // fails only when it has ended already
		<-s.process.exited
	}
	s.process.kill()
}

func prepareMariaDB(t testing.TB, data, port string) *exec.Cmd {
	t.Helper()
	options := []string{"--no-defaults", "--datadir=" + data, "--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0"}
	if os.Getuid() == 0 {
		options = append(options, "--user=root")
	}
	_, err := output(exec.Command("mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...))
	Check(t, err)
	return exec.Command(program("mariadbd", "/usr/sbin"), append(options, "--bind-address=127.0.0.1", "--port="+port, "--socket="+data+".sock")...)
}

func preparePostgres(t testing.TB, data, port string) *exec.Cmd {
	t.Helper()
	// PostgreSQL refuses to run as root.
	const nobody = 65534
	var wrapper []string
	if os.Getuid() == 0 {
		Check(t, os.Chown(filepath.Dir(data), nobody, nobody))
		wrapper = []string{"setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups"}
	}
	command := func(name string, args ...string) *exec.Cmd {
		words := append(append(wrapper, program(name, "/usr/lib/postgresql/*/bin"), "-D", data), args...)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = filepath.Dir(data)
		return cmd
	}
	_, err := output(command("initdb", "--username=admin", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"))
	Check(t, err)
	rules := "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	Check(t, os.WriteFile(filepath.Join(data, "pg_hba.conf"), []byte(rules), 0o600))
	return command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
}

// tools is where make installs programs, unless it is told otherwise.
func tools() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "saltgate", "bin")
}

// program finds a server where it is kept off the PATH, or else on the PATH.
func program(name, folders string) string {
	if found, _ := filepath.Glob(filepath.Join(folders, name)); len(found) > 0 {
		return found[len(found)-1]
	}
	return name
}
