package demo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestHistoryHasAsManyJobsAsAsked(t *testing.T) {
	for _, jobs := range []int{0, 9, 40, variedJobs + 100} {
		master, err := Start(t.Context(), t.TempDir(), MinMinions, jobs)
		if err != nil {
			t.Fatal(err)
		}
		if got := master.SaltRun(sim.Job{Fun: "jobs.list_jobs"}).Map("return").Len(); got != jobs {
			t.Errorf("got %d jobs, want %d", got, jobs)
		}
		master.Close()
	}
}

func TestWeekEndsWithTheEmbeddedFilesAndItsTroubles(t *testing.T) {
	dir := t.TempDir()
	master, err := Start(t.Context(), dir, MinMinions, 20)
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	paths, _ := fs.Glob(tree, "srv/*/*/files/*")
	for _, path := range append(paths, "srv/pillar/site.sls") {
		want, _ := tree.ReadFile(path)
		if got, err := os.ReadFile(filepath.Join(dir, path)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	var all strings.Builder
	for jid := range master.SaltRun(sim.Job{Fun: "jobs.list_jobs"}).Map("return").Named() {
		all.WriteString(value.Repr(master.SaltRun(sim.Job{Fun: "jobs.lookup_jid", Arg: []any{jid, "missing=True"}})))
	}
	for _, want := range []string{
		"+    worker_connections 4096;", "No space left on device", "One or more requisite failed", "Rendering SLS",
		"'cache2': 'Minion did not return'", "States ran successfully. Updating app1", "is set to be changed",
	} {
		if !strings.Contains(all.String(), want) {
			t.Errorf("no job shows %q", want)
		}
	}
}
