//go:build salt

package integration_test

import (
	"path/filepath"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
)

// TestConsoleOnRealSalt runs web/e2e/salt.lab.ts, which drives the UI in Chromium and compares it with Salt's own
// commands.
func TestConsoleOnRealSalt(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 2, Files: map[string]string{
			"srv/salt/demo.sls":   "pretend: test.succeed_with_changes\n",
			"srv/salt/broken.sls": "broken: {test.fail_without_changes: [comment: it is broken]}\n",
			"srv/salt/orch.sls":   "deploy: {salt.state: [tgt: web1, sls: broken]}\n",
		},
	})
	settings, err := config.Load(l.ConfigDir)
	lab.Check(t, err)
	driveConsole(t, "salt.lab.ts", l.Gateway.URL,
		"SALT_MASTER="+l.ConfigDir, "SALT_KEYS="+filepath.Join(settings.Opts.Text("pki_dir"), "minions_pre"))
}
