package config

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/normalize"
)

// A setting that the code reads, and that a master on another host does not report, has its default there unnoticed.
func TestEachSettingThatIsReadIsReportedOrLocal(t *testing.T) {
	localPackages := regexp.MustCompile(`^(files/(disk|gitfs)/|salt/(sim|link/native)/|salt/config/(complete|files)\.go)`)
	localSettings := []string{
		"root_dir", "cachedir", "token_dir", "cluster_pki_dir", "keys.cache_driver", "extension_modules", "module_dirs",
		"resource_index_primary_slot_size", "file_recv",
	}
	known := slices.Concat(plainSettings, secretSettings, localSettings,
		[]string{"external_auth", "master_tops", "rest_cherrypy"})
	reading := regexp.MustCompile(`\b(?:Opts|opts|settings|[sS]ettings\(\))\.(?:Get|Text|Map|List|Has|Lookup)\("([^"]+)"\)`)
	internal, found := os.DirFS("../.."), 0
	testkit.Check(t, fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") ||
			localPackages.MatchString(path) {
			return err
		}
		source, err := fs.ReadFile(internal, path)
		for _, match := range reading.FindAllSubmatch(source, -1) {
			found++
			if !slices.Contains(known, string(match[1])) {
				t.Errorf("%s reads %s: add it to plainSettings, or here if only the native link needs it", path, match[1])
			}
		}
		return err
	}))
	if found < len(plainSettings) {
		t.Errorf("only %d readings were found", found)
	}
}

func TestAResultThatIsNoReportIsRefused(t *testing.T) {
	for _, result := range []any{nil, "{}", "VALUE_TRIMMED", "Exception occurred in runner salt.cmd",
		normalize.SettingsTemplate} {
		if _, err := FromReport(result); err == nil {
			t.Errorf("%.40v was taken for the master's settings", result)
		}
	}
}
