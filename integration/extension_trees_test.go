//go:build salt

package integration_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

// The master only checks logins here. salt-run and a restarted gateway each read
// the settings of a tree for themselves.
func TestExtensionAgreesWithTheGatewayOnAwkwardTrees(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions, Prepare: extInstall})
	recordings, err := filestest.Recordings()
	lab.Check(t, err)
	for _, recording := range recordings {
		t.Run(recording.ID, func(t *testing.T) { extCompareOnTree(t, l, recording) })
	}
	t.Run("minionfs", func(t *testing.T) {
		pushed := filestest.Texts("web1/files/etc/motd", "hello", "web1/files/top.sls", "never served",
			"db1/files/x", "hidden")
		lab.Check(t, pushed.Write(filepath.Join(l.ConfigDir, "var/cache/salt/master/minions")))
		lab.Check(t, l.Configure(extLoaded+"fileserver_backend: [roots, minionfs]\nfile_recv: True\n"+
			"minionfs_mountpoint: salt://pushed\nminionfs_blacklist: [db1]"))
		lab.Check(t, l.Gateway.Restart(t.Context()))
		fromRunner := extWithoutDirTimes(extFromRunner(t, l.Master, "base"))
		diff := cmp.Diff(extWithoutDirTimes(extFromGateway(t, l.Login(t, "admin"), "base")), fromRunner)
		if diff != "" || fromRunner["f pushed/web1/etc/motd"].Size != 5 {
			t.Errorf("(-gateway +extension):\n%s\n%v", diff, fromRunner)
		}
	})
}

func extCompareOnTree(t *testing.T, l *lab.Lab, recording filestest.Recording) {
	c, err := recording.Build(t.Context(), t.TempDir())
	lab.Check(t, err)
	var settings map[string]json.RawMessage
	lab.Check(t, json.Unmarshal(c.Opts, &settings))
	config := extLoaded
	for name, setting := range settings {
		config += name + ": " + string(setting) + "\n"
	}
	lab.Check(t, l.Configure(config))
	if len(c.Git) > 0 {
		for _, cache := range []string{"gitfs", "file_lists"} {
			lab.Check(t, os.RemoveAll(filepath.Join(l.ConfigDir, "var/cache/salt/master", cache)))
		}
		extRun[any](t, l.Master, "fileserver.update")
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	admin := l.Login(t, "admin")
	for saltenv := range c.Answers {
		fromRunner := extFromRunner(t, l.Master, saltenv)
		if saltenv == "nope" {
			if len(fromRunner) != 1 {
				t.Errorf("an unknown environment holds %v", fromRunner)
			}
			continue
		}
		diff := cmp.Diff(extWithoutDirTimes(extFromGateway(t, admin, saltenv)), extWithoutDirTimes(fromRunner))
		if diff != "" {
			t.Errorf("in %s (-gateway +extension):\n%s", saltenv, diff)
		}
	}
}

// extWithoutDirTimes drops what may differ: only the gateway counts the mtime of
// a directory that an ignore pattern hides.
func extWithoutDirTimes(rows map[string]extRow) map[string]extRow {
	for key, row := range rows {
		if strings.HasPrefix(key, "d ") {
			rows[key] = extRow{Size: row.Size, ETag: row.ETag}
		}
	}
	return rows
}
