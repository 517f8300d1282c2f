package integration_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestDemo(t *testing.T) {
	g, err := lab.StartDemo(t.Context(), "--minions", "12", "--jobs", "40", "--still")
	lab.Check(t, err)
	t.Cleanup(g.Close)
	admin := g.Login(t, "admin")

	history, err := admin.ListJobsWithResponse(t.Context(), &client.ListJobsParams{Limit: new(100)})
	lab.Check(t, err)
	seen, children := map[client.JobStatus]int{}, 0
	for _, job := range history.JSON200.Items {
		seen[job.Status]++
		if job.ParentJID != nil {
			children++
		}
	}
	if len(history.JSON200.Items) != 40 || seen["succeeded"] == 0 ||
		seen["failed"] == 0 || seen["incomplete"] == 0 || children != 3 {
		t.Errorf("the history has the statuses %v and %d children of an orchestration", seen, children)
	}
	for path, want := range map[string]string{
		"/minions?compliance=drifted&grains=env": `"env":"staging"`,
		"/minions?compliance=failed&grains=id":   `"web2"`,
		"/minions?compliance=compliant":          `"osfinger"`,
		"/jobs?fun=state.orchestrate":            "orch.deploy",
		"/keys":                                  `"web-canary"`,
		"/files?recursive=true":                  `"nginx/files/nginx.conf"`,
		"/minions/db1/top":                       `"postgres"`,
	} {
		if reply := admin.Do(http.MethodGet, "/api/v1"+path, ""); !strings.Contains(string(reply.Body), want) {
			t.Errorf("%s: got %.300s, want %s in it", path, reply.Body, want)
		}
	}

	_, lines, _ := strings.Cut(g.Log(), "Try it:\n")
	printed, err := exec.CommandContext(t.Context(), "sh", "-ec", lines).CombinedOutput()
	if err != nil || !regexp.MustCompile(`(?s)"status":"succeeded".*"web1".*"status":"failed"`).Match(printed) {
		t.Errorf("the lines to try gave %v: %s", err, printed)
	}
}

func TestDemoRemovesItsFolder(t *testing.T) {
	temporary := t.TempDir()
	command, err := lab.Saltgate(t.Context(), "demo", "--listen", "127.0.0.1:0", "--minions", "10", "--jobs", "0")
	lab.Check(t, err)
	command.Env = append(command.Env, "TMPDIR="+temporary)
	output, err := command.StdoutPipe()
	lab.Check(t, err)
	lab.Check(t, command.Start())
	_, err = output.Read(make([]byte, 4096))
	lab.Check(t, err)
	during, _ := os.ReadDir(temporary)
	lab.Check(t, command.Process.Signal(os.Interrupt))
	lab.Check(t, command.Wait())
	if after, _ := os.ReadDir(temporary); len(during) != 1 || len(after) != 0 {
		t.Errorf("the temporary folder held %v, and afterwards %v", during, after)
	}
}

func TestDemoRefusesBadFlags(t *testing.T) {
	for flag, want := range map[string]string{
		"--listen=:0":   "only on loopback",
		"--listen=8000": "host and a port",
		"--minions=0":   "--minions must be",
		"--jobs=-1":     "--jobs must be",
	} {
		if printed, status := saltgate(t, nil, "demo", flag); status == 0 || !strings.Contains(printed, want) {
			t.Errorf("%s: status %d, %s", flag, status, printed)
		}
	}
}
