package files_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const oneRoot = "file_roots: {base: [$T/r]}"

// model is a tree as the test means it: the content of each file, and "" under each directory's path with a slash.
type model map[string]string

// change makes one random change in the model and on the disk, and gives the paths that it touched.
func (m model) change(t *rapid.T, f *fixture) []string {
	paths := slices.Sorted(maps.Keys(m))
	old := rapid.SampledFrom(paths).Draw(t, "path")
	dirs := slices.DeleteFunc(paths, func(p string) bool { return !strings.HasSuffix(p, "/") })
	parent := strings.TrimPrefix(rapid.SampledFrom(dirs).Draw(t, "parent"), "/")
	fresh := parent + rapid.StringMatching(`[ab é.-]{1,2}x`).Draw(t, "name")
	_, isFile := m[fresh]
	_, isDir := m[fresh+"/"]
	free, oldIsDir := !isFile && !isDir, strings.HasSuffix(old, "/")
	actions := []string{"create", "create", "mkdir", "mkdir", "edit", "delete", "move"}
	action := rapid.SampledFrom(actions).Draw(t, "action")
	switch {
	case action == "create" && free:
		m[fresh] = "0"
		f.write(filestest.Texts("r/"+fresh, "0"))
		return []string{fresh}
	case action == "mkdir" && free:
		m[fresh+"/"] = ""
		f.write(filestest.Tree{"r/" + fresh: {Dir: true}})
		return []string{fresh + "/"}
	case action == "edit" && !oldIsDir:
		m[old] = string(m[old][0] + 1)
		rewrite(f, "r/"+old, m[old])
		return []string{old}
	case action == "delete" && old != "/":
		f.write(filestest.Tree{"r/" + old: nil})
		return m.move(old, "")
	case action == "move" && free && old != "/" && (!oldIsDir || !strings.HasPrefix(fresh, old)):
		check(f.t, os.Rename(f.path("r/"+old), f.path("r/"+fresh)))
		if oldIsDir {
			fresh += "/"
		}
		return m.move(old, fresh)
	}
	return nil
}

func (m model) move(from, to string) (touched []string) {
	for p, content := range maps.Clone(m) {
		if rest, ok := strings.CutPrefix(p, from); ok && (rest == "" || strings.HasSuffix(from, "/")) {
			delete(m, p)
			touched = append(touched, p)
			if to != "" {
				m[to+rest], touched = content, append(touched, to+rest)
			}
		}
	}
	return touched
}

func (m model) listedAs(etags map[string]string) bool {
	return maps.EqualFunc(m, etags, func(content, etag string) bool { return content == "" || etag == sum(content) })
}

// rewrite changes a file's content and keeps its mtime.
func rewrite(f *fixture, name, content string) {
	before, err := os.Stat(f.path(name))
	check(f.t, err)
	f.write(filestest.Texts(name, content))
	check(f.t, os.Chtimes(f.path(name), before.ModTime(), before.ModTime()))
}

func TestAChangeMovesTheETagsOnItsPathAndNoOthers(t *testing.T) {
	check(t, errors.Join(flag.Set("rapid.seed", "5"), flag.Set("rapid.checks", "12"), flag.Set("rapid.nofailfile", "true")))
	f := newFixture(t, oneRoot, nil)
	rapid.Check(t, func(t *rapid.T) {
		f.write(filestest.Tree{"r": nil})
		f.write(filestest.Texts("r/a/b/f", "0", "r/a/g", "0", "r/c/h", "0"))
		m := model{"/": "", "a/": "", "a/b/": "", "c/": "", "a/b/f": "0", "a/g": "0", "c/h": "0"}
		var now map[string]string
		settle := func() {
			eventually(t, fmt.Sprint("the listing of ", m), func() bool { now = f.etags("base"); return m.listedAs(now) })
		}
		settle()
		for range 25 {
			before, want := now, map[string]bool{}
			for _, touched := range m.change(t, f) {
				want[touched], want["/"] = true, true
				for dir := path.Dir(strings.TrimSuffix(touched, "/")); dir != "."; dir = path.Dir(dir) {
					want[dir+"/"] = true
				}
			}
			settle()
			for _, p := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(now))) {
				if changed := before[p] != now[p]; changed != want[p] {
					t.Fatalf("the ETag of %q changed: %v, want %v", p, changed, want[p])
				}
			}
		}
	})
}

func TestTouchingChangesTimeAndNoETag(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Texts("r/d/f", "text"))
	before, later := f.etags("base"), time.Now().Add(time.Hour).Truncate(time.Second)
	check(t, os.Chtimes(f.path("r/d/f"), later, later))
	eventually(t, "the new time", func() bool {
		return !slices.ContainsFunc(f.list("base").Items, func(item api.File) bool { return !item.Time.Equal(later) })
	})
	if diff := cmp.Diff(before, f.etags("base")); diff != "" {
		t.Error(diff)
	}
}

func TestChangesThatNoWatchReports(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "file_roots: {base: [$T/current, $T/late]}", filestest.Tree{
		"v1/f": {Text: "one"}, "v2/f": {Text: "two"}, "current": {Link: "v1"},
		"out/target": {Text: "old"}, "v2/link": {Link: "../out/target"}, "v2/dangling": {Link: "../out/new"},
		"out/hard": {Text: "old"},
	})
	check(t, os.Link(f.path("out/hard"), f.path("v2/hard")))
	f.await("f", "one")

	f.write(filestest.Tree{"next": {Link: "v2"}})
	check(t, os.Rename(f.path("next"), f.path("current")))
	f.await("f", "two")

	f.write(filestest.Texts("out/target", "new", "out/new", "here", "late/g", "late"))
	f.await("link", "new")
	f.await("dangling", "here")
	f.await("g", "late")

	rewrite(f, "out/hard", "new")
	f.run()
	f.await("hard", "new")
}

func TestOneDirectoryUnderTwoNamesChangesInBoth(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Tree{"r/real/f": {Text: "old"}, "r/alias": {Link: "real"}})
	f.await("real/f", "old")
	f.write(filestest.Texts("r/real/f", "new"))
	f.await("alias/f", "new")
	f.write(filestest.Tree{"r/alias": nil})
	f.await("alias/f", "")
	f.write(filestest.Texts("r/real/f", "newer"))
	f.await("real/f", "newer")
}

func TestHashesOutliveARestartUntilTheFileChanges(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Texts("r/kept", "kept", "r/rewritten", "old"))
	f.list("base")
	f.close()
	f.close = func() {}

	// Only a server that does not read a file again can give the marked hash.
	db, err := store.Open(t.Context(), store.Options{Dir: f.path("data")})
	check(t, err)
	_, err = db.Exec(t.Context(), `UPDATE file_hashes SET etag = 'stored'`)
	check(t, errors.Join(err, db.Close()))
	rewrite(f, "r/rewritten", "new")

	f.start(oneRoot)
	if etags := f.etags("base"); etags["kept"] != "stored" || etags["rewritten"] != sum("new") {
		t.Errorf("got %q", etags)
	}
}

func TestSettingsAndGlobsAreReadAgainWhenTheMasterRestarts(t *testing.T) {
	f := newFixture(t, "file_roots: {base: [$T/formulas/*]}", filestest.Texts("formulas/a/a.sls", "a"))
	f.Server.Connected()
	f.await("a.sls", "a")
	f.write(filestest.Texts("formulas/b/b.sls", "b"))
	if _, err := f.Server.Find(t.Context(), "base", "b.sls"); !errors.Is(err, api.NotFound) {
		t.Errorf("a root that the master does not know yet gave %v", err)
	}
	f.Server.Disconnected(io.EOF)
	f.Server.Connected()
	f.await("b.sls", "b")
}

func TestALargeFileNeverYieldsOtherBytesThanItsETags(t *testing.T) {
	old := strings.Repeat("a", 3*tree.MaxInMemory)
	f := newFixture(t, oneRoot, filestest.Texts("r/edited", old, "r/replaced", old, "r/new", "new"))
	rest := func(name string, change func()) ([]byte, error) {
		source, err := f.Server.Find(t.Context(), "base", name)
		check(t, err)
		content, err := source.Open(t.Context())
		check(t, err)
		defer func() { check(t, content.Close()) }()
		change()
		return io.ReadAll(content)
	}
	if got, err := rest("edited", func() { rewrite(f, "r/edited", strings.ToUpper(old)) }); err == nil || len(got) > 0 {
		t.Errorf("a file that was rewritten in place gave %d bytes and the error %v", len(got), err)
	}
	got, err := rest("replaced", func() { check(t, os.Rename(f.path("r/new"), f.path("r/replaced"))) })
	if string(got) != old {
		t.Errorf("a file that was replaced gave %d bytes and the error %v", len(got), err)
	}
}
