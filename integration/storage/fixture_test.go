// Package storage_test checks what saltgate keeps: old databases, backups, moves, and failing disks and servers.
package storage_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize/value"
)

// Each of these folders has what one version stored, and its answers.
const (
	first                  = "testdata/first/"
	second, secondPostgres = "testdata/second/", "testdata/second-postgres/"
	third, thirdPostgres   = "testdata/third/", "testdata/third-postgres/"
)

// putOffExpiry keeps what is stored from growing too old for the tests.
const putOffExpiry = `UPDATE api_tokens SET expires_at = 4700000000; ` +
	`UPDATE rollouts SET ended_at = 4700000000; UPDATE job_intents SET created_at = 4700000000`

type expected struct {
	Login    string
	APIToken string `json:"api_token"`
	Repeats  []struct {
		Path, Key, Gives string
		Body             json.RawMessage
	}
	Groups  map[string][][]string
	Answers map[string]any
}

// oldFolder copies the stored data folder, and puts off the expiry of what is in it.
func oldFolder(t *testing.T, fixture string) string {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, os.CopyFS(dir, os.DirFS(fixture+"data")))
	db, err := store.Open(t.Context(), store.Options{Dir: dir})
	lab.Check(t, err)
	defer db.Close()
	_, err = db.Exec(t.Context(), putOffExpiry+`; UPDATE file_hashes SET used_on = 4700000000`)
	lab.Check(t, err)
	return dir
}

// on gives the options of a gateway on this data folder and database, whatever the lab's own are. It expires nothing.
func on(dir, url string) lab.GatewayOptions {
	return lab.GatewayOptions{
		Args: []string{"--data-dir", dir, "--job-retention", "876000h", "--audit-retention", "876000h"},
		Env:  []string{"SALTGATE_DATABASE=" + url},
	}
}

func startMaster(t *testing.T) *lab.Master {
	t.Helper()
	m, err := lab.StartMaster(t.Context(), lab.Options{Simulator: true})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	return m
}

func start(t *testing.T, m *lab.Master, o lab.GatewayOptions) *lab.Gateway {
	t.Helper()
	g, err := m.StartGateway(t.Context(), o)
	lab.Check(t, err)
	t.Cleanup(func() {
		g.Close()
		if t.Failed() {
			t.Log(g.Log())
		}
	})
	return g
}

// call makes a request under /api/v1 that must succeed.
func call[T any](t *testing.T, c *lab.Client, method, path, body string, headers ...string) (answer T) {
	t.Helper()
	reply := c.Do(method, "/api/v1"+path, body, headers...)
	if reply.Status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s", method, path, reply.Body)
	}
	lab.Check(t, json.Unmarshal(reply.Body, &answer))
	return answer
}

func get[T any](t *testing.T, c *lab.Client, path string) T {
	t.Helper()
	return call[T](t, c, http.MethodGet, path, "")
}

// saltgate runs a command, and gives its output and whether it succeeded.
func saltgate(t *testing.T, args ...string) (string, bool) {
	t.Helper()
	cmd, err := lab.Saltgate(t.Context(), args...)
	lab.Check(t, err)
	output, err := cmd.CombinedOutput()
	return string(output), err == nil
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	output, ok := saltgate(t, args...)
	if !ok {
		t.Fatalf("saltgate %q: %s", args, output)
	}
	return output
}

func mustRefuse(t *testing.T, cause string, args ...string) {
	t.Helper()
	if output, ok := saltgate(t, args...); ok || !strings.Contains(output, cause) {
		t.Errorf("saltgate %q gave %q, want a failure with %q", args, output, cause)
	}
}

// lacks names the first part of an old answer that a new one lacks. That may have more fields, and newer items.
func lacks(got, want any, path string) string {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for key, v := range want {
			if missing := lacks(fields[key], v, path+"."+key); missing != "" {
				return missing
			}
		}
		return ""
	case []any:
		items, _ := got.([]any)
		if strings.HasSuffix(path, "/audit.items") {
			items = items[max(len(items)-len(want), 0):]
		}
		for i := 0; len(items) == len(want); i++ {
			if i == len(want) {
				return ""
			} else if missing := lacks(items[i], want[i], fmt.Sprint(path, ".", i)); missing != "" {
				return missing
			}
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.300v, want %.300v", path, got, want)
}

// giveTokens puts the fixture's Salt tokens, which are files of Salt 3007, where the simulator keeps its own.
func giveTokens(t *testing.T, m *lab.Master, fixture string) {
	t.Helper()
	files, err := os.ReadDir(fixture + "tokens")
	lab.Check(t, err)
	for _, file := range files {
		packed, err := os.ReadFile(filepath.Join(fixture, "tokens", file.Name()))
		lab.Check(t, err)
		token, err := value.Unpack(packed)
		lab.Check(t, err)
		path := filepath.Join(m.ConfigDir, "var/cache/salt/master/tokens", file.Name()+".p")
		lab.Check(t, os.WriteFile(path, value.Pack(value.NewMap("data", token)), 0o600))
	}
}

// checkWhole serves a database that came from the fixture, and asks for all that is in it.
func checkWhole(t *testing.T, fixture string, o lab.GatewayOptions) {
	t.Helper()
	var want expected
	text, err := os.ReadFile(fixture + "expected.json")
	lab.Check(t, err)
	lab.Check(t, json.Unmarshal(text, &want))
	m := startMaster(t)
	giveTokens(t, m, fixture)
	c := start(t, m, o).Anonymous(t)

	c.Token = want.APIToken
	for path, answer := range want.Answers {
		if missing := lacks(get[any](t, c, path), answer, path); missing != "" {
			t.Error(missing)
		}
	}
	for jid, minions := range want.Groups {
		var got [][]string
		for _, g := range get[api.ReturnGroupList](t, c, "/jobs/"+jid+"/groups").Items {
			got = append(got, g.Minions)
		}
		if !reflect.DeepEqual(got, minions) {
			t.Errorf("the groups of job %s are %q, want %q", jid, got, minions)
		}
	}
	c.Token = want.Login
	for _, r := range want.Repeats {
		got := call[struct{ JID, ID string }](t, c, http.MethodPost, r.Path, string(r.Body), "Idempotency-Key: "+r.Key)
		if got.JID+got.ID != r.Gives {
			t.Errorf("repeating the key %q gives %+v, want %s", r.Key, got, r.Gives)
		}
	}
	job := call[api.Job](t, c, http.MethodPost, "/jobs", `{"tgt": "*", "fun": "test.ping", "wait": true}`)
	if job.Status != api.JobSucceeded {
		t.Errorf("a new job is %s", job.Status)
	}
}

func TestTheFirstReleasesFolderOpensWhole(t *testing.T) {
	t.Parallel()
	dir := oldFolder(t, first)
	t.Run("serve", func(t *testing.T) { checkWhole(t, first, on(dir, "")) })
	db, err := store.Open(t.Context(), store.Options{Dir: dir})
	lab.Check(t, err)
	defer db.Close()
	if n, err := store.One(t.Context(), db, store.Column[int], `SELECT COUNT(*) FROM file_hashes`); n < 3 {
		t.Errorf("%d hashes of files are left, %v", n, err)
	}
}

func TestTheFirstReleasesFolderMovesWhole(t *testing.T) {
	t.Parallel()
	dir, url := oldFolder(t, first), lab.PostgresURL(t)
	output := mustRun(t, "database", "move", "--data-dir", dir, "--database", url)
	if !strings.Contains(strings.Join(strings.Fields(output), " "), "job_returns 39") {
		t.Errorf("the move printed %s", output)
	}
	mustRefuse(t, "no such file", "database", "move", "--data-dir", dir, "--database", url)
	again := oldFolder(t, first)
	mustRefuse(t, "nothing was moved", "database", "move", "--data-dir", again, "--database", url)
	mustRefuse(t, "--database: ", "database", "move", "--data-dir", again, "--database", "mysql://db")
	checkWhole(t, first, on(dir, url))
	mustRefuse(t, "moved before", "database", "move", "--data-dir", dir, "--database", lab.PostgresURL(t))
	checkWhole(t, first, on(again, ""))
}

func TestLaterReleasesFoldersOpenAndMoveWhole(t *testing.T) {
	t.Parallel()
	for _, fixture := range []string{second, third} {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			checkWhole(t, fixture, on(oldFolder(t, fixture), ""))
			dir, url := oldFolder(t, fixture), lab.PostgresURL(t)
			mustRun(t, "database", "move", "--data-dir", dir, "--database", url)
			checkWhole(t, fixture, on(dir, url))
		})
	}
}

func TestOldPostgreSQLDumpsOpenWhole(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ dump, answers, secret string }{
		{"testdata/postgres.sql", first, first},
		{secondPostgres + "postgres.sql", secondPostgres, second},
		{thirdPostgres + "postgres.sql", thirdPostgres, third},
	} {
		t.Run(filepath.Base(c.answers), func(t *testing.T) {
			url := lab.PostgresURL(t)
			dump, err := os.ReadFile(c.dump)
			lab.Check(t, err)
			conn, err := pgx.Connect(t.Context(), url)
			lab.Check(t, err)
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), string(dump)+`RESET search_path; `+putOffExpiry)
			lab.Check(t, err)
			o := on(t.TempDir(), url)
			o.Args = append(o.Args, "--secret-file", c.secret+"data/secret.key")
			checkWhole(t, c.answers, o)
		})
	}
}
