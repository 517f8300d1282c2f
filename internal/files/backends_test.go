//go:build external

package files_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/files/gitfs"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/release"
)

const oneRemote = "fileserver_backend: [git]\ngitfs_remotes: ['file://$T/g']"

func newRepository(t *testing.T, branches map[string]filestest.Tree) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	check(t, filestest.Repository(t.Context(), f.path("g"), branches))
	return f
}

func TestGitfsFollowsFetchesAndRepacks(t *testing.T) {
	t.Parallel()
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "old", "kept", "kept")})
	f.start("file_roots: {base: []}\n" + strings.Replace(oneRemote, "[git]", "[roots, git]", 1))
	f.await("f", "")
	f.fetch("g")
	f.await("f", "old")

	f.write(filestest.Texts("g/f", "new"))
	f.git("g", 1_800_000_000, "commit", "-qam", "edit")
	f.fetch("g")
	f.await("f", "new")

	f.git(f.cloneOf("g"), 0, "gc", "-q", "--prune=now")
	if content, err := f.Server.Read(t.Context(), "base", "kept", 100); string(content) != "kept" {
		t.Errorf("after a repack got %q, %v", content, err)
	}
}

// The history is random, with merges and reverts. It is checked twice: from nothing, and from what the first check knew.
func TestGitfsTimesAreThoseOfGitLog(t *testing.T) {
	t.Parallel()
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("salt/first", "first")})
	f.git("g", 0, "branch", "side")
	f.start(oneRemote + "\ngitfs_root: salt")
	random, clock := rand.New(rand.NewPCG(1, 2)), int64(1_700_000_000)
	for round := range 2 {
		for range 12 {
			clock += 100
			branches := []string{"master", "side"}
			random.Shuffle(2, func(i, j int) { branches[i], branches[j] = branches[j], branches[i] })
			f.git("g", clock, "switch", "-q", branches[0])
			if random.IntN(3) == 0 {
				f.git("g", clock, "merge", "-q", "--no-ff", "-X", "theirs", "-m", "merge", branches[1])
			}
			path := fmt.Sprintf("g/salt/d%d/f%d", random.IntN(3), random.IntN(3))
			f.write(filestest.Texts(path, strconv.Itoa(random.IntN(3))))
			f.git("g", clock, "add", "-A")
			f.git("g", clock+50, "commit", "-q", "--allow-empty", "-m", "edit")
		}
		f.git("g", clock, "switch", "-q", "master")
		f.write(filestest.Texts("g/salt/first", strconv.Itoa(round)))
		f.git("g", clock+70, "commit", "-qam", "mark")
		f.fetch("g")
		eventually(t, "the fetch", func() bool { envs, _ := f.Server.EnvironmentNames(t.Context()); return len(envs) > 0 })
		f.await("first", strconv.Itoa(round))
		for _, item := range f.list("base").Items {
			want := f.git("g", 0, "log", "-1", "--format=%ct", "master", "--", "salt/"+item.Path)
			if got := strconv.FormatInt(item.Time.Unix(), 10); got != want {
				t.Errorf("%s has the time %s, and git log gives %s", item.Path, got, want)
			}
		}
	}
}

func TestADamagedCloneIsAnErrorAndNoEmptyListing(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "f")})
	f.fetch("g")
	f.write(filestest.Tree{f.cloneOf("g") + "/.git/objects/pack": nil})
	f.start(oneRemote)
	if _, err := f.Server.Manifest(t.Context(), "base"); !errors.Is(err, api.Unavailable) {
		t.Errorf("got %v", err)
	}
}

func TestETagsDependOnContentAlone(t *testing.T) {
	content := filestest.Texts("top.sls", "top", "web/init.sls", "web", "web/files/é", "", "web-old", "old")
	git := newRepository(t, map[string]filestest.Tree{"master": content})
	git.fetch("g")
	git.start(oneRemote)
	split := newFixture(t, "file_roots: {base: [$T/a, $T/b]}\nhash_type: md5",
		filestest.Texts("a/top.sls", "top", "b/top.sls", "shadowed", "a/web/init.sls", "web", "b/web/files/é", "",
			"b/web-old", "old"))
	check(t, os.Chtimes(split.path("a/top.sls"), time.Unix(1, 0), time.Unix(1, 0)))
	if diff := cmp.Diff(git.etags("base"), split.etags("base")); diff != "" || len(git.etags("base")) != 7 {
		t.Errorf("got %q:\n%s", git.etags("base"), diff)
	}
}

func TestALinkInGitLeadsWhereTheMastersReleaseLooks(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{
		"master": {"f": {Text: "above"}, "d/f": {Text: "beside"}, "d/up": {Link: "../f"}},
	})
	f.fetch("g")
	f.start(oneRemote)
	f.await("d/up", "beside")
	f.source.SetRelease(release.Release{Series: 3007, Patch: 17})
	f.await("d/up", "above")
	f.expectETagsOfServed("base")
}

func TestAFetchInProgressFailsNoListing(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "f")})
	f.fetch("g")
	f.write(filestest.Texts(f.cloneOf("g")+"/.git/refs/remotes/origin/dev.lock", ""))
	f.start(oneRemote)
	if names, err := f.Server.EnvironmentNames(t.Context()); err != nil || len(names) != 1 {
		t.Errorf("got %q, %v", names, err)
	}
}

func TestManyTagsLeaveBranchesFollowed(t *testing.T) {
	t.Parallel()
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "old")})
	for i := range 40 {
		f.git("g", 0, "tag", fmt.Sprint("a", i))
	}
	f.fetch("g")
	f.start(oneRemote)
	watcher, changes := f.Server.NewWatcher(), make(chan api.FileChange, 100)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { watcher.Run(ctx, func(c api.FileChange) { changes <- c }) })
	defer running.Wait()
	defer stop()
	// The first look has been taken once a new environment is reported.
	watcher.Start(ctx)
	for i := 0; len(changes) == 0; i++ {
		f.git("g", 0, "tag", fmt.Sprint("z", i))
		f.fetch("g")
		time.Sleep(200 * time.Millisecond)
	}
	f.write(filestest.Texts("g/f", "new"))
	f.git("g", 1_800_000_000, "commit", "-qam", "edit")
	f.fetch("g")
	for change := <-changes; change.Saltenv != "base" || change.Path != "f"; change = <-changes {
		if change.Action != api.FileCreated || change.Saltenv[0] != 'z' || change.ETag != nil {
			t.Fatalf("got %+v", change)
		}
	}
}

func TestACommitThatTwoPacksHoldIsStillAnEnvironment(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "old")})
	commit := f.git("g", 0, "rev-parse", "master")
	f.fetch("g")
	f.write(filestest.Texts("g/f", "new"))
	f.git("g", 1_800_000_000, "commit", "-qam", "edit")
	f.fetch("g")
	f.git(f.cloneOf("g"), 0, "repack", "-qa")
	f.start(oneRemote)
	for _, env := range []string{commit, commit[:7]} {
		if content, err := f.Server.Read(t.Context(), env, "f", 100); string(content) != "old" {
			t.Errorf("%s gave %q, %v", env, content, err)
		}
	}
}

func TestAPushFreesTheCommitBeforeIt(t *testing.T) {
	f := newRepository(t, map[string]filestest.Tree{"master": filestest.Texts("f", "old")})
	f.fetch("g")
	f.start(oneRemote)
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	check(t, err)
	defer db.Close()
	cache, err := hashes.Open(t.Context(), db)
	check(t, err)
	backend := gitfs.New(f.source, cache)
	layer := func() *tree.Dir {
		layers, err := backend.Layers(t.Context(), "base")
		check(t, err)
		return layers[0]
	}
	old := weak.Make(layer())
	f.write(filestest.Texts("g/f", "new"))
	f.git("g", 1_800_000_000, "commit", "-qam", "edit")
	f.fetch("g")
	eventually(t, "the push", func() bool { return layer() != old.Value() })
	runtime.GC()
	if old.Value() != nil {
		t.Error("the files of the old commit are still in memory")
	}
	runtime.KeepAlive(backend)
}
