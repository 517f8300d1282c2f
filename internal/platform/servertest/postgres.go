package servertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/saltgate/saltgate/internal/platform/testkit"
)

const postgresFolders = "/usr/lib/postgresql/*/bin"

func preparePostgres(dir string) (*Store, error) {
	// PostgreSQL refuses to run as root.
	const nobody = 65534
	var wrapper []string
	if os.Getuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
		wrapper = []string{"setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups"}
	}
	data := filepath.Join(dir, "data")
	command := func(name string, args ...string) *exec.Cmd {
		words := append(append(wrapper, FindProgram(name, postgresFolders), "-D", data), args...)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = dir
		return cmd
	}
	initdb := command("initdb", "--username=admin", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if _, err := Output(initdb); err != nil {
		return nil, err
	}
	s := &Store{Port: FreePort(), kind: "postgres", ready: "ready to accept connections", logPath: filepath.Join(dir, "log")}
	// A server that is killed leaves System V and POSIX shared memory behind, so it gets as little of those as it can.
	s.server = command("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "-F", "-N", "400",
		"-c", "dynamic_shared_memory_type=mmap")
	rules := "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	return s, os.WriteFile(filepath.Join(data, "pg_hba.conf"), []byte(rules), 0o600)
}

// NewDatabase makes an empty database on a PostgreSQL server, and gives its URL.
// Like most that are in use it sorts text as English does, and not by bytes.
func (s *Store) NewDatabase(ctx context.Context) (url string, err error) {
	server, name := "postgres://admin@"+Loopback(s.Port)+"/", "sg_"+strings.ToLower(rand.Text())
	conn, err := pgx.Connect(ctx, server+"postgres")
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	const create = `CREATE DATABASE %s TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US' STRATEGY file_copy`
	_, err = conn.Exec(ctx, fmt.Sprintf(create, name))
	return server + name, err
}

// sharedPostgres runs until this process ends.
var sharedPostgres = sync.OnceValues(func() (*Store, error) {
	dir, _, err := TempDir()
	if err != nil {
		return nil, err
	}
	s, err := preparePostgres(dir)
	if err != nil {
		return nil, err
	}
	return s, s.start()
})

// NewPostgresURL gives an empty database on the one server that this process shares. Nobody may stop that.
func NewPostgresURL(ctx context.Context) (string, error) {
	s, err := sharedPostgres()
	if err != nil {
		return "", err
	}
	return s.NewDatabase(ctx)
}

// PostgresURL is NewPostgresURL for a test.
func PostgresURL(t testing.TB) string {
	t.Helper()
	url, err := NewPostgresURL(t.Context())
	testkit.Check(t, err)
	return url
}

// OnPostgres reports whether LAB_DATABASE=postgres asks for every gateway and service under test to be on PostgreSQL.
func OnPostgres() bool { return os.Getenv("LAB_DATABASE") == "postgres" }

// CopyDatabase dumps one PostgreSQL database and restores it into another, with the commands that the manual gives.
func CopyDatabase(t testing.TB, from, to string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "saltgate.dump")
	_, err := Output(exec.Command(FindProgram("pg_dump", postgresFolders), "--format=custom", "--file="+file, from))
	testkit.Check(t, err)
	_, err = Output(exec.Command(FindProgram("pg_restore", postgresFolders), "--no-owner",
		"--single-transaction", "--dbname="+to, file))
	testkit.Check(t, err)
}
