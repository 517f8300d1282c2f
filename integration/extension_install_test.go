package integration_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func runExtensionInstall(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd, err := lab.Saltgate(t.Context(), append([]string{"extension", "install"}, args...)...)
	lab.Check(t, err)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestExtensionInstallNamesAConflictAndTheNextSteps(t *testing.T) {
	root := t.TempDir()
	own := filepath.Join(root, "_modules", "cp.py")
	lab.Check(t, os.Mkdir(filepath.Dir(own), 0o700))
	lab.Check(t, os.WriteFile(own, []byte("# ours\n"), 0o600))

	out, err := runExtensionInstall(t, root)
	if err == nil || !strings.Contains(out, own) || !strings.Contains(out, "--force") {
		t.Errorf("over somebody's own file: %v\n%s", err, out)
	}
	if out, err := runExtensionInstall(t, own); err == nil || !strings.Contains(out, "not a directory") {
		t.Errorf("into a file: %v\n%s", err, out)
	}
	out, err = runExtensionInstall(t, "--force", root)
	if err != nil || !strings.Contains(out, "replaced  "+own) || !strings.Contains(out, "salt-run saltutil.sync_all") {
		t.Errorf("with --force: %v\n%s", err, out)
	}
}
