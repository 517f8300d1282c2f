package integration_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

// syncer runs saltgate files sync through a proxy that notes the requests.
type syncer struct {
	url, token, dir string

	mu       sync.Mutex
	requests []string
}

func newSyncer(t *testing.T, gateway *lab.Gateway) *syncer {
	s := &syncer{token: gateway.Login(t, "admin").Token, dir: filepath.Join(t.TempDir(), "mirror")}
	target, err := url.Parse(gateway.URL)
	lab.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, filepath.Base(r.URL.Path)+" "+r.URL.Query().Get("path"))
		s.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// run checks whether the command succeeds and what it prints, and gives its requests.
func (s *syncer) run(t *testing.T, succeeds bool, prints string, flags ...string) []string {
	t.Helper()
	cmd, err := lab.Saltgate(t.Context(), append([]string{"files", "sync", s.dir, "--url", s.url}, flags...)...)
	lab.Check(t, err)
	cmd.Env = append(cmd.Env, "SALTGATE_TOKEN="+s.token)
	if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), prints) {
		t.Fatalf("the sync ended with %v, and did not print %q:\n%s", err, prints, out)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := slices.Sorted(slices.Values(s.requests))
	s.requests = nil
	return requests
}

// expect compares the mirror with alternating paths and contents. An empty directory's path ends with a slash.
func (s *syncer) expect(t *testing.T, pairs ...string) {
	t.Helper()
	got := filestest.Tree{}
	lab.Check(t, fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || strings.HasPrefix(path, ".saltgate-sync") {
			return err
		}
		if !entry.IsDir() {
			content, err := os.ReadFile(filepath.Join(s.dir, path))
			got[path] = &filestest.Node{Text: string(content)}
			return err
		}
		if children, _ := os.ReadDir(filepath.Join(s.dir, path)); len(children) == 0 {
			got[path+"/"] = &filestest.Node{}
		}
		return nil
	}))
	if diff := cmp.Diff(filestest.Texts(pairs...), got); diff != "" {
		t.Fatal(diff)
	}
}

func TestFilesSync(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions})
	c, s := l.Login(t, "admin"), newSyncer(t, l.Gateway)
	large := strings.Repeat("large\n", 400_000)
	putFiles(t, l, c, "s", filestest.Tree{
		"a/deep/f": {Text: "one"},
		"a/g":      {Text: "g"},
		"b/ü ?#%":  {Text: large},
		"b/zero":   {},
		"empty":    {Dir: true},
		"pipe":     {Fifo: true},
	})
	s.run(t, true, "4 fetched")
	s.expect(t, "s/a/deep/f", "one", "s/a/g", "g", "s/b/ü ?#%", large, "s/b/zero", "", "s/empty/", "")

	if requests := s.run(t, true, "0 fetched (0 bytes), 0 deleted, 4 unchanged"); len(requests) != 1 {
		t.Errorf("a sync with nothing to do asked for %q", requests)
	}

	putFiles(t, l, c, "s", filestest.Texts("a/deep/f", "two"))
	want := []string{"content s/a/deep/f", "files ", "files s", "files s/a", "files s/a/deep"}
	if requests := s.run(t, true, "1 fetched"); !slices.Equal(requests, want) {
		t.Errorf("one change took %q", requests)
	}

	// Files come and go, a directory and a file swap kinds, and somebody works in the mirror.
	lab.Check(t, filestest.Texts("s/b/mine", "mine", "s/b/zero", "edited").Write(s.dir))
	putFiles(t, l, c, "s", filestest.Tree{"a/deep": nil, "a/g": nil, "b": nil, "empty": nil})
	putFiles(t, l, c, "s", filestest.Texts("a/deep", "file now", "a/g/f", "directory now"))
	s.run(t, true, `"s/b/zero" is gone from the server, and is kept`)
	s.expect(t, "s/a/deep", "file now", "s/a/g/f", "directory now", "s/b/mine", "mine", "s/b/zero", "edited")

	lab.Check(t, filestest.Tree{"s/a/deep": {Text: "file NOW"}, "s/a/g": nil, "s/b/zero": nil}.Write(s.dir))
	s.run(t, true, `"s/a/deep" was changed here, and is put back`)

	putFiles(t, l, c, "s", filestest.Texts("b/mine", "theirs", "new", "new"))
	s.run(t, false, `"s/b/mine": something that no sync wrote is in the way`)
	s.expect(t, "s/a/deep", "file now", "s/a/g/f", "directory now", "s/b/mine", "mine", "s/new", "new")
	s.run(t, true, "1 fetched", "--overwrite")

	s.run(t, false, `no environment "nope"`, "--saltenv", "nope")
	s.token = l.Login(t, "viewer").Token
	s.run(t, false, "fileserver.file_list")
	s.expect(t, "s/a/deep", "file now", "s/a/g/f", "directory now", "s/b/mine", "theirs", "s/new", "new")
}
