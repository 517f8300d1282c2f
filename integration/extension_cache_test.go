//go:build salt

package integration_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/integration/lab"
)

// extDetail is one value of cp.list_master detail=True.
type extDetail struct {
	Time, Size *int64
	ETag       *string
	Type       string
}

// extLab is a master with the extension in its file root. Only web1 syncs it.
type extLab struct{ *lab.Master }

const extFiles = 12

// The test follows an operator through the steps that the install prints.
func TestExtensionCachesByETag(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"srv/salt/site/empty":        "",
		"srv/salt/site/ä b#%+&=.txt": "odd",
		"srv/salt/site-old/x":        "x",
	}
	for i := range extFiles {
		files[fmt.Sprintf("srv/salt/site/d%d/f%d", i%2, i)] = fmt.Sprint("content ", i)
	}
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Minions: 2, Files: files, MasterConfig: "hash_type: sha512", MinionConfig: "hash_type: sha512",
	})
	lab.Check(t, err)
	defer m.Close()
	l := extLab{m}
	out, err := runExtensionInstall(t, m.Path("srv/salt"))
	if err != nil {
		t.Fatal(err, out)
	}
	_, err = m.Salt(t.Context(), "--timeout=120", "web1", "saltutil.sync_modules")
	lab.Check(t, err)

	t.Run("a master without it", func(t *testing.T) {
		l.sameAsStock(t)
		var listed map[string]extDetail
		l.call(t, &listed, "cp.list_master", "prefix=site-old", "detail=True")
		wantListed := map[string]extDetail{"site-old": {Type: "d"}, "site-old/x": {Type: "f"}}
		if diff := cmp.Diff(wantListed, listed); diff != "" {
			t.Error(diff)
		}
		l.folderPrefix(t)
		l.recurse(t)
		l.expectFile(t, "out/d1/f3", "content 3")
	})

	_, err = m.SaltRun(t.Context(), "saltutil.sync_all")
	lab.Check(t, err)
	lab.Check(t, m.Configure("hash_type: sha512\nfileserver_backend: [roots, saltgate]"))
	lab.Check(t, m.Restart(t.Context()))

	t.Run("answers that do not change", l.sameAsStock)
	t.Run("detail", l.detail)
	t.Run("a prefix that ends in a slash", l.folderPrefix)
	t.Run("cache_master", l.cacheMaster)
	t.Run("cache_dir and get_dir", l.folders)
	t.Run("file.recurse", l.fileRecurse)
	t.Run("a change during a run", l.changeDuringRun)
	t.Run("clients without a connection", l.localClients)
	t.Run("the helpers are not synced", l.withoutHelpers)
}

// call runs a function on web1, reads its value, and returns its requests about files.
func (l extLab) call(t *testing.T, into any, args ...string) map[string]int {
	t.Helper()
	out, counts, err := l.CountRequests(t.Context(), "web1", args...)
	lab.Check(t, err)
	lab.Check(t, json.Unmarshal(out, &struct{ Local any }{into}))
	requests := map[string]int{}
	for _, command := range []string{"_file_hash", "_file_find", "_serve_file", "_file_list"} {
		if counts[command] > 0 {
			requests[command] = counts[command]
		}
	}
	return requests
}

func (l extLab) expectRequests(t *testing.T, want, got map[string]int) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func (l extLab) expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(l.Path(path)); err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

// rewrite changes a file and keeps its mtime, which hides the change from Salt's own hashes.
func (l extLab) rewrite(t *testing.T, path, content string) {
	t.Helper()
	before, err := os.Stat(l.Path(path))
	lab.Check(t, err)
	lab.Check(t, l.WriteFile(path, content))
	lab.Check(t, os.Chtimes(l.Path(path), before.ModTime(), before.ModTime()))
}

// sameAsStock compares web1 with db1, which has Salt's own cp.
func (l extLab) sameAsStock(t *testing.T) {
	out, err := l.Salt(t.Context(), "--timeout=120", "*",
		"sys.list_functions,cp.list_master,cp.list_master_dirs,cp.hash_file,cp.stat_file,"+
			"cp.get_file_str,cp.envs,cp.list_states",
		"cp", ",", "base", "site/", ",", "base", ",", "salt://site/d0/f0", ",", "salt://site/d0/f0", ",",
		"salt://site/d0/f2", ",", "", ",", "base")
	lab.Check(t, err)
	var answers map[string]map[string]any
	lab.Check(t, json.Unmarshal(out, &answers))
	diff := cmp.Diff(answers["db1"], answers["web1"])
	if diff != "" || answers["db1"]["cp.get_file_str"] != "content 2" {
		t.Errorf("(-stock +extension):\n%s\n%s", diff, out)
	}
}

func (l extLab) detail(t *testing.T) {
	var listed map[string]extDetail
	requests := l.call(t, &listed, "cp.list_master", "prefix=site-old", "detail=True")
	l.expectRequests(t, map[string]int{"_file_find": 1}, requests)
	info, err := os.Stat(l.Path("srv/salt/site-old/x"))
	lab.Check(t, err)
	want := extDetail{
		Time: new(info.ModTime().Unix()), Size: new(int64(1)),
		ETag: new(fmt.Sprintf("%x", sha256.Sum256([]byte("x")))), Type: "f",
	}
	if diff := cmp.Diff(want, listed["site-old/x"]); diff != "" || len(listed) != 2 || listed["site-old"].ETag == nil {
		t.Errorf("%s\n%v", diff, listed)
	}
}

// folderPrefix wants the files that Salt's own list has. Whether site/ finds site-old/x depends on the master's
// release.
func (l extLab) folderPrefix(t *testing.T) {
	var want, got []string
	var listed map[string]extDetail
	l.call(t, &want, "cp.list_master", "prefix=site/")
	l.call(t, &listed, "cp.list_master", "prefix=site/", "detail=True")
	for _, path := range slices.Sorted(maps.Keys(listed)) {
		if listed[path].Type == "f" {
			got = append(got, path)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-Salt +detail):\n%s", diff)
	}
	if slices.Contains(want, "site-old/x") != lab.Release().MatchesFilePrefix("site-old/x", "site/") {
		t.Errorf("saltgate has the wrong rule for Salt %s, which lists %q", lab.Release(), want)
	}
}

func (l extLab) cacheMaster(t *testing.T) {
	const cache = "web1/var/cache/salt/minion/files/base/site/"
	var first, second []any
	l.call(t, &first, "cp.cache_master")
	l.expectRequests(t, map[string]int{"_file_find": 1}, l.call(t, &second, "cp.cache_master"))
	if diff := cmp.Diff(first, second); diff != "" || len(first) < extFiles {
		t.Errorf("%s\n%v", diff, first)
	}

	l.rewrite(t, "srv/salt/site/d0/f0", "CONTENT 0")
	l.rewrite(t, cache+"d0/f2", "damaged 2")
	lab.Check(t, os.Remove(l.Path(cache+"d0/f4")))
	// Each download ends with a request that gets no data.
	l.expectRequests(t, map[string]int{"_file_find": 1, "_serve_file": 3 * 2}, l.call(t, &second, "cp.cache_master"))
	l.expectFile(t, cache+"d0/f0", "CONTENT 0")
	l.expectFile(t, cache+"d0/f2", "content 2")
	l.expectFile(t, cache+"d0/f4", "content 4")
}

func (l extLab) folders(t *testing.T) {
	var paths []string
	l.expectRequests(t, map[string]int{"_file_find": 1},
		l.call(t, &paths, "cp.cache_dir", "salt://site", "include_pat=*/d1/*"))
	if len(paths) != extFiles/2 {
		t.Errorf("cached %v", paths)
	}
	l.call(t, &paths, "cp.get_dir", "salt://site/d1", l.Path("got"))
	l.expectRequests(t, map[string]int{"_file_find": 1},
		l.call(t, &paths, "cp.get_dir", "salt://site/d1", l.Path("got")))
	l.expectFile(t, "got/d1/f1", "content 1")
}

func (l extLab) recurse(t *testing.T, options ...string) (changes int, requests map[string]int) {
	t.Helper()
	var states map[string]struct{ Changes map[string]any }
	requests = l.call(t, &states,
		append([]string{"state.single", "file.recurse", l.Path("out"), "source=salt://site"}, options...)...)
	for _, state := range states {
		changes += len(state.Changes)
	}
	delete(requests, "_file_list") // Salt lists the names, however many files there are
	return changes, requests
}

func (l extLab) fileRecurse(t *testing.T) {
	l.recurse(t, "file_mode=keep")
	for _, option := range []string{"file_mode=keep", "test=True", "template=jinja"} {
		changes, requests := l.recurse(t, option)
		l.expectRequests(t, map[string]int{"_file_find": 1}, requests)
		if changes != 0 {
			t.Errorf("with %s, an unchanged tree gave %d changes", option, changes)
		}
	}

	l.rewrite(t, "srv/salt/site/d1/f1", "CONTENT 1")
	l.rewrite(t, "out/d1/f3", "damaged 3")
	lab.Check(t, os.Chmod(l.Path("srv/salt/site/d1/f5"), 0o750))
	if changes, _ := l.recurse(t, "file_mode=keep"); changes != 3 {
		t.Errorf("got %d changes, want 3", changes)
	}
	l.expectFile(t, "out/d1/f1", "CONTENT 1")
	l.expectFile(t, "out/d1/f3", "content 3")
}

func (l extLab) changeDuringRun(t *testing.T) {
	lab.Check(t, l.WriteFile("srv/salt/during.sls", `
$ROOT/out: {file.recurse: [source: salt://site, order: 1]}
$ROOT/srv/salt/site/d1/f7: {file.managed: [contents: newer, order: 2]}
$ROOT/single: {file.managed: [source: salt://site/d1/f7, order: 3]}
$ROOT/again: {file.recurse: [source: salt://site, order: 4]}
`))
	l.call(t, new(any), "state.sls", "during")
	l.expectFile(t, "out/d1/f7", "content 7")
	l.expectFile(t, "single", "newer\n")
	l.expectFile(t, "again/d1/f7", "newer\n")
}

// localClients covers cp in the master's pillar rendering and runners, and on a masterless minion.
func (l extLab) localClients(t *testing.T) {
	lab.Check(t, l.WriteFile("srv/pillar/top.sls", "base: {'*': [note]}"))
	lab.Check(t, l.WriteFile("srv/pillar/note.txt", "from a file"))
	lab.Check(t, l.WriteFile("srv/pillar/note.sls", "note: {{ salt['cp.get_file_str']('$ROOT/srv/pillar/note.txt') }}"))
	var pillar struct{ Note string }
	l.call(t, &pillar, "pillar.items")
	if pillar.Note != "from a file" {
		t.Errorf("the pillar is %+v", pillar)
	}

	var listed map[string]extDetail
	out, err := l.SaltRun(t.Context(), "salt.cmd", "cp.list_master", "prefix=site-old", "detail=True")
	if err != nil || json.Unmarshal(out, &listed) != nil || listed["site-old/x"].ETag == nil {
		t.Errorf("on the master: %s, %v", out, err)
	}

	l.call(t, new(any), "--local", "--file-root", l.Path("srv/salt"), "state.single", "file.recurse", l.Path("local"),
		"source=salt://site-old")
	l.expectFile(t, "local/x", "x")
}

func (l extLab) withoutHelpers(t *testing.T) {
	lab.Check(t, os.Remove(l.Path("web1/var/cache/salt/minion/extmods/modules/_saltgate_etags.py")))
	var content string
	l.call(t, &content, "cp.get_file_str", "salt://site-old/x")
	if content != "x" {
		t.Errorf("got %q", content)
	}
}
