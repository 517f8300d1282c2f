//go:build salt

package integration_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/config"
)

// TestConsoleOnRealSalt runs web/e2e/*.salt.ts, which drive the UI in Chromium and compare it with Salt's own commands.
func TestConsoleOnRealSalt(t *testing.T) {
	l := lab.Start(t, lab.Options{Minions: 2, Files: map[string]string{"srv/salt/demo.sls": "pretend: test.succeed_with_changes\n"}})
	settings, err := config.Load(l.ConfigDir)
	lab.Check(t, err)
	playwright := exec.CommandContext(t.Context(), "npx", "playwright", "test", "-c", "web")
	playwright.Dir = ".."
	playwright.Env = append(os.Environ(),
		"SALTGATE_LAB="+l.Gateway.URL, "SALT_MASTER="+l.ConfigDir, "SALT_KEYS="+filepath.Join(settings.Opts.Text("pki_dir"), "minions_pre"))
	if printed, err := playwright.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}
