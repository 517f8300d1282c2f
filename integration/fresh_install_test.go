package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// The clone holds the last commit, so a file that was never added is missed here
// as it would be by a user.
func TestInstalledFromGitWithOnlyGoRunsTheDemo(t *testing.T) {
	run := func(dir string, env []string, program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %v: %v", program, args, err)
		}
		return strings.TrimSpace(string(out))
	}
	clone, bin := filepath.Join(t.TempDir(), "saltgate"), t.TempDir()
	run(".", nil, "git", "clone", "-q", "file://"+run(".", nil, "git", "rev-parse", "--show-toplevel"), clone)
	goBin := filepath.Join(run(".", nil, "go", "env", "GOROOT"), "bin")
	environment := []string{"PATH=" + goBin, "GOBIN=" + bin, "CGO_ENABLED=", "GOWORK=off"}
	run(clone, environment, filepath.Join(goBin, "go"), "install", "-trimpath", "./cmd/saltgate")
	lab.Check(t, os.RemoveAll(clone))

	demo, err := lab.StartInstalledDemo(t.Context(), filepath.Join(bin, "saltgate"))
	lab.Check(t, err)
	defer demo.Close()
	c := demo.Login(t, "admin")
	for _, call := range [][4]string{
		{"POST", "/api/v1/jobs", `{"fun": "test.ping", "tgt": "web1", "wait": true}`, `"status":"succeeded"`},
		{"GET", "/api/v1/files", "", `"top.sls"`},
		{"GET", "/openapi.json", "", `"openapi"`},
		{"GET", "/docs", "", "<html"},
	} {
		if got := c.Do(call[0], call[1], call[2]); !strings.Contains(string(got.Body), call[3]) {
			t.Errorf("%s %s answered %d without %s: %.500s", call[0], call[1], got.Status, call[3], got.Body)
		}
	}
	if code := demo.Stop(); code != 0 {
		t.Errorf("the demo ended with status %d:\n%s", code, demo.Log())
	}
}
