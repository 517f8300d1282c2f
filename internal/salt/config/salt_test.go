//go:build salt

package config_test

import (
	"path/filepath"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/value"
)

const masterConfig = `
import json, sys
import salt.config
json.dump(salt.config.master_config(sys.argv[1]), sys.stdout, default=lambda frozen: frozen.copy())
`

func TestEverySettingEqualsSalts(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			dir := layout.files.write(t, t.TempDir())
			printed, err := salttest.Python(t.Context(), "-c", masterConfig, filepath.Join(dir, "master")).Output()
			testkit.Check(t, err)
			document, err := value.ParsePythonJSON(printed)
			testkit.Check(t, err)
			salts, _ := document.(*value.Map)
			for setting, ours := range load(t, dir).Opts.All() {
				if theirs, ok := salts.Lookup(setting); !ok || !value.Equal(ours, theirs) {
					t.Errorf("%s is %s here and %s in Salt", setting, value.Repr(ours), value.Repr(theirs))
				}
			}
		})
	}
}
