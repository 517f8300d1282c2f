package integration_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

// readiness gives one check of /readyz.
func readiness(t *testing.T, g *lab.Gateway, name string) api.HealthCheck {
	t.Helper()
	var health api.Health
	lab.Check(t, json.Unmarshal(g.Anonymous(t).Do(http.MethodGet, "/readyz", "").Body, &health))
	for _, check := range health.Checks {
		if check.Name == name {
			return check
		}
	}
	t.Fatalf("/readyz has no check %q: %+v", name, health)
	return api.HealthCheck{}
}

func TestAMasterThatRefusesUsIsNamed(t *testing.T) {
	t.Parallel()
	opts := lab.Options{Release: lab.Releases[0], Minions: lab.NoMinions, Gateway: lab.GatewayOptions{Unready: true}}
	opts.MasterConfig = "minimum_auth_version: 4"
	l := lab.Start(t, opts)
	const cause = "refuses saltgate's requests"
	for _, name := range []string{"master", "salt_release"} {
		lab.Eventually(t, "the cause in the check "+name, func() bool {
			check := readiness(t, l.Gateway, name)
			return !check.OK && strings.Contains(check.Detail, cause)
		})
	}
	wantProblem(t, l.Anonymous(t).Do("POST", "/api/v1/login", "{"+apiCredentials("admin")+"}"), api.MasterError, cause)
	output, status := saltgate(t, nil, "doctor",
		"--master-config", l.ConfigDir, "--data-dir", t.TempDir(), "--listen=127.0.0.1:0")
	if status != 1 || !strings.Contains(output, cause) || strings.Contains(output, "Start salt-master") {
		t.Errorf("doctor ended with %d, and printed\n%s", status, output)
	}
}

func TestANewerMasterIsNamedAfterItsRestart(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Simulator: true})
	l.Sim.SetVersion("3009.1")
	lab.Check(t, l.Restart(t.Context()))
	const named = "Salt 3009.1, which is newer than"
	lab.Eventually(t, "the new release", func() bool {
		check := readiness(t, l.Gateway, "salt_release")
		return check.OK && strings.HasPrefix(check.Detail, named)
	})
	output, status := saltgate(t, nil, "doctor",
		"--master-config", l.ConfigDir, "--data-dir", t.TempDir(), "--listen=127.0.0.1:0")
	if status != 0 || !strings.Contains(output, "warning  master     the master has "+named) {
		t.Errorf("doctor ended with %d, and printed\n%s", status, output)
	}
	if jobs := jobsAs(t, l, "admin").jids(client.ListJobsParams{}); len(jobs) > 0 {
		t.Errorf("the questions for the release are listed as the jobs %q", jobs)
	}
}

func TestTheLastReleaseServesWhileTheMasterIsDown(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Simulator: true})
	reader, _ := withNewToken(t, l, l.Login(t, "admin"), `{"name": "dashboard"}`)
	lab.Check(t, l.Stop())
	l.Gateway.Stop()
	later, err := l.StartGateway(t.Context(), lab.GatewayOptions{
		Unready: true, Args: []string{"--data-dir", l.Gateway.DataDir},
	})
	lab.Check(t, err)
	defer later.Close()
	c := later.Anonymous(t)
	c.Token = reader.Token
	if preview, problem := previewOf(t, c, "tgt", "role:db", "tgt_type", "grain"); len(preview.Matched) != 1 {
		t.Errorf("the preview is %+v %s", preview, problem.Detail)
	}
	if check := readiness(t, later, "salt_release"); check.OK {
		t.Errorf("/readyz vouches for the release of a master that is down: %+v", check)
	}
}
