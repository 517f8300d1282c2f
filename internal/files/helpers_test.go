package files_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

const users = `
external_auth:
  file:
    admin: ['.*', '@runner', '@wheel']
    nobody: [test.ping]
`

// fixture is a Server over a folder. $T in its settings is that folder.
type fixture struct {
	files.Service
	t      testing.TB
	dir    string
	config *config.Master
	source *config.Source
	reader link.Reader
	close  func()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t testing.TB, settings string, tree filestest.Tree) *fixture {
	f := &fixture{t: t, dir: t.TempDir()}
	f.write(tree)
	f.start(settings)
	return f
}

// start starts the Server, in place of one that is running.
func (f *fixture) start(settings string) {
	f.t.Helper()
	if f.close != nil {
		f.close()
	} else {
		f.t.Cleanup(func() { f.close() })
	}
	f.close = func() {}
	f.write(filestest.Texts("etc/master", "root_dir: "+f.dir+"\ncachedir: "+f.dir+"/cache\n"+users,
		"etc/master.d/test.conf", strings.ReplaceAll(settings, "$T", f.dir)))
	var err error
	f.config, err = config.Load(filepath.Join(f.dir, "etc"))
	check(f.t, err)
	f.source = config.NewSource(f.config)
	f.source.SetRelease(release.Newest)
	db, err := store.Open(f.t.Context(), store.Options{Dir: filepath.Join(f.dir, "data")})
	check(f.t, err)
	server, err := files.NewServer(f.t.Context(), files.Options{
		DB: db, Config: f.source, Reader: f.reader, Log: slog.New(slog.DiscardHandler),
	})
	check(f.t, err)
	f.Server = server
	f.close = func() {
		check(f.t, server.Close())
		check(f.t, db.Close())
	}
}

func (f *fixture) write(tree filestest.Tree) {
	f.t.Helper()
	check(f.t, tree.Write(f.dir))
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) caller(name string) *auth.Caller {
	return auth.NewCaller(link.Token{Name: name, Eauth: "file"}, func() *value.Map { return f.config.Opts })
}

func (f *fixture) list(env string) api.FileList {
	f.t.Helper()
	listing, err := f.List(f.t.Context(), f.caller("admin"), files.Query{Env: env, Recursive: true, Limit: math.MaxInt})
	check(f.t, err)
	return listing.Page()
}

// etags gives the ETag of each path: a directory's under its path with a slash, so the root's under "/".
func (f *fixture) etags(env string) map[string]string {
	f.t.Helper()
	page := f.list(env)
	etags := map[string]string{"/": text(page.ETag)}
	for _, item := range page.Items {
		if item.Type == api.TypeDirectory {
			item.Path += "/"
		}
		etags[item.Path] = text(item.ETag)
	}
	return etags
}

// await waits until base lists a path with this content, or, for "", until it does not list it.
func (f *fixture) await(path, content string) {
	f.t.Helper()
	want := ""
	if content != "" {
		want = sum(content)
	}
	eventually(f.t, fmt.Sprintf("%s to hold %q", path, content), func() bool { return f.etags("base")[path] == want })
}

func eventually(t interface{ Fatalf(string, ...any) }, what string, done func() bool) {
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (f *fixture) git(repository string, clock int64, args ...string) string {
	f.t.Helper()
	out, err := filestest.Git(f.t.Context(), f.path(repository), clock, args...)
	check(f.t, err)
	return out
}

// cloneOf gives the folder in which the master keeps its clone of a repository.
func (f *fixture) cloneOf(repository string) string {
	return "cache/gitfs/" + filestest.CloneFolder("file://"+f.path(repository))
}

// fetch does to the master's cache what its update of a gitfs remote does.
func (f *fixture) fetch(repository string) {
	f.t.Helper()
	url, clone := "file://"+f.path(repository), f.cloneOf(repository)
	check(f.t, os.MkdirAll(f.path(clone), 0o750))
	f.git(clone, 0, "init", "-q")
	f.git(clone, 0, "-c", "fetch.unpackLimit=1", "fetch", "-q", "--prune", url, "+refs/heads/*:refs/remotes/origin/*",
		"+refs/tags/*:refs/tags/*")
}

// fetchShallow is fetch for the provider gitcli.
func (f *fixture) fetchShallow(repository string) {
	f.t.Helper()
	url, clone := "file://"+f.path(repository), f.cloneOf(repository)
	check(f.t, os.MkdirAll(f.path(clone), 0o750))
	f.git(clone, 0, "init", "-q", "--bare")
	f.git(clone, 0, "fetch", "-q", "--prune", "--depth", "1", url, "+refs/heads/*:refs/remotes/origin/*",
		"+refs/tags/*:refs/tags/*")
}

func (f *fixture) run() {
	ctx, stop := context.WithCancel(f.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		f.Server.Run(ctx)
	}()
	f.t.Cleanup(func() {
		stop()
		<-done
	})
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
