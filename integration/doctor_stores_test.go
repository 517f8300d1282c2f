package integration_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/saltgate/saltgate/integration/lab"
)

func execSQL(t *testing.T, driver, source string, statements ...string) {
	t.Helper()
	db, err := sql.Open(driver, source)
	lab.Check(t, err)
	defer db.Close()
	for _, statement := range statements {
		_, err := db.ExecContext(t.Context(), statement)
		lab.Check(t, err)
	}
}

const newerFormat = `INSERT INTO audit_version (version_id, is_applied) VALUES (999, true)`

func TestDoctorReadsTheDataFolderAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{
		Minions: lab.NoMinions, Simulator: true, MasterConfig: "rest_cherrypy: {log_access_file: $ROOT/data}",
	})
	p.finds("")
	if _, err := os.Stat(p.Path("data")); err == nil {
		t.Fatal("doctor made the data folder or the log file")
	}
	lab.Check(t, p.Configure(""))
	g, err := p.StartGateway(t.Context(), lab.GatewayOptions{Env: []string{"SALTGATE_DATABASE="}})
	lab.Check(t, err)
	defer g.Close()
	flag := "--data-dir=" + g.DataDir
	if printed := p.finds(flag); !strings.Contains(printed, "has saltgate's tables") {
		t.Errorf("beside a running gateway: %s", printed)
	}
	g.Stop()
	state := func() string { return lab.Run(t, g.DataDir, "sh", "-c", "ls -l --full-time; cksum *") }
	before := state()
	p.finds(flag)
	if state() != before {
		t.Errorf("the folder was\n%s\nand is\n%s", before, state())
	}

	execSQL(t, "sqlite", g.DataDir+"/saltgate.db", newerFormat)
	p.finds(flag, "problem database a newer saltgate wrote the tables of audit")
	lab.Check(t, os.WriteFile(g.DataDir+"/saltgate.db", []byte(strings.Repeat("junk", 2000)), 0o600))
	p.finds(flag, "problem database .*not a database.* saltgate database repair")
	lab.Check(t, os.WriteFile(g.DataDir+"/secret.key", nil, 0o600))
	p.finds(flag, "problem database .*secret.key is damaged")
	p.finds("--data-dir=$ROOT/secret", "problem database .*not a directory")
}

func TestDoctorFindsMistakesInRedisPostgresAndClocks(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{Minions: lab.NoMinions, Simulator: true})
	redis, database := lab.StartRedis(t), lab.PostgresURL(t)
	flags := func(more ...any) string {
		return "--secret-file=$ROOT/secret --redis=" + redis.URL + " --database=" + database + " " + fmt.Sprint(more...)
	}
	for range 2 { // The second run would see the tables or keys of the first.
		printed := p.finds(flags())
		if !strings.Contains(printed, "serve will make the tables") ||
			!strings.Contains(printed, "agrees with the master, Redis, PostgreSQL") ||
			redis.Client.DBSize(t.Context()).Val() != 0 {
			t.Error(printed)
		}
	}
	p.finds("--redis="+redis.URL, "problem database --redis needs --database")
	p.finds(flags("--redis=redis://:hunter2@127.0.0.1:", lab.FreePort()),
		"problem redis .*refused to mend: Start Redis")
	misconfigured := lab.StartRedis(t,
		"maxmemory 1gb", "maxmemory-policy allkeys-lru", "replicaof 127.0.0.1 "+redis.Port()).URL
	p.finds(flags("--redis=", misconfigured),
		"problem redis .*read-only replica", "warning redis .*allkeys-lru")
	p.finds(flags("--redis=", lab.StartSentinel(t, redis.Port()).URL), "problem redis .*sentinel mode")
	p.finds(flags("--database=postgres://a:hunter2@127.0.0.1:", lab.FreePort(), "/b"),
		"problem database .*refused.* to mend: Start PostgreSQL")
	p.finds(flags("--database=", database, "?default_transaction_read_only=on"), "problem database .*read-only")

	shifts := map[string]string{
		"+1h":  "problem clocks .*Redis is at least (1h0m0s|59m..s) ahead",
		"-30s": "warning clocks .*behind",
	}
	for shift, want := range shifts {
		port := fmt.Sprint(lab.FreePort())
		// libfaketime and Redis's own allocator wait for each other at the start, so the C library's is put first.
		shifted := exec.Command("faketime", "-f", shift,
			"redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "")
		shifted.Env = append(os.Environ(), "LD_PRELOAD=libc_malloc_debug.so.0")
		server := lab.StartDaemon(t, shifted)
		server.Await(t, func() bool { return strings.Contains(server.Output(), "Ready to accept") })
		p.finds(flags("--redis=redis://127.0.0.1:", port), want)
	}

	g, err := p.StartGateway(t.Context(), lab.GatewayOptions{Args: strings.Fields(flags()), Unready: true})
	lab.Check(t, err)
	defer g.Close()
	p.finds(flags())
	p.finds(flags("--secret-file=$ROOT/other"), "problem database .*another secret")
	execSQL(t, "pgx", database, newerFormat)
	p.finds(flags(), "problem database a newer saltgate")
}
