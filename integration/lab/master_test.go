//go:build salt

package lab_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestRealSaltTakesSettingsAndSurvivesRestarts(t *testing.T) {
	ctx := t.Context()
	m, err := lab.StartMaster(ctx, lab.Options{
		Minions:      1,
		SaltAPI:      true,
		MasterConfig: "pillar_roots: {base: [$ROOT/other]}",
		MinionConfig: "colour: green",
		Files:        map[string]string{"other/top.sls": "base: {'*': [site]}", "other/site.sls": "site: oslo"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	expect := func(key, want string) {
		t.Helper()
		out, err := m.Salt(ctx, "--timeout=60", "-N", "webs", "config.get", key)
		var got map[string]string
		if err != nil || json.Unmarshal(out, &got) != nil || got["web1"] != want {
			t.Fatalf("config.get %s gave %s, %v; want %s", key, out, err, want)
		}
	}

	expect("site", "oslo")
	if err := m.Restart(ctx); err != nil {
		t.Fatal(err)
	}
	expect("colour", "green")
	if err := m.RestartMinion(ctx, "web1"); err != nil {
		t.Fatal(err)
	}
	expect("role", "web")
	if starts := strings.Count(m.Log("web1"), "ready to receive"); starts < 2 {
		t.Errorf("the minion started %d times, want 2", starts)
	}

	m.Close()
	if _, err := os.Stat(m.Root); !os.IsNotExist(err) {
		t.Errorf("the lab's folder remains: %v", err)
	}
}
