package files_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/cli/filesync"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/openapi/client"
)

// ServeHTTP answers a sync from the fixture's server, on a thread for which the modes of files count.
func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	obeyModes(f.t)
	w.Header().Set("Connection", "close") // The thread ends with its connection.
	query := files.Query{
		Env: "base", Path: r.FormValue("path"), Recursive: r.FormValue("recursive") == "true", Limit: math.MaxInt,
	}
	if r.URL.Path == "/files/content" {
		content, _ := f.Server.Read(r.Context(), query.Env, query.Path, 100) // The sync checks it.
		_, _ = w.Write(content)
	} else if listing, err := f.List(r.Context(), f.caller("admin"), query); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else if r.Header.Get("If-None-Match") == `"`+listing.ETag+`"` {
		w.WriteHeader(http.StatusNotModified)
	} else {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(listing.Page())
	}
}

func TestASyncKeepsWhatTheGatewayCannotRead(t *testing.T) {
	for _, c := range []struct {
		name, path string
		mode       os.FileMode
	}{
		{"a file", "above/r/d/e/f", 0},
		{"a directory", "above/r/d", 0},
		{"a directory that can be listed and not entered", "above/r/d", 0o400},
		{"a root", "above/r", 0},
		{"the directory above a root", "above", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			const settings = "file_roots: {base: [$T/above/r, $T/second]}"
			f := newFixture(t, settings, filestest.Texts("above/r/d/e/f", "text", "second/gone", "text"))
			server, dir := httptest.NewServer(f), t.TempDir()
			defer server.Close()
			gateway, err := client.NewClientWithResponses(server.URL)
			check(t, err)
			sync := func(wantError bool, want ...string) {
				t.Helper()
				f.start(settings) // A new server has seen every change.
				_, err := filesync.Sync(t.Context(), filesync.Options{
					Client: gateway, Dir: dir, Progress: func(int64) io.Writer { return io.Discard },
				})
				got := slices.DeleteFunc([]string{"d/e/f", "gone"}, func(path string) bool {
					_, err := os.Stat(filepath.Join(dir, path))
					return err != nil
				})
				if !slices.Equal(got, want) || (err != nil) != wantError ||
					err != nil && !strings.Contains(err.Error(), "cannot read") {
					t.Fatalf("the folder holds %q, want %q; the error is %v", got, want, err)
				}
			}
			sync(false, "d/e/f", "gone")

			check(t, os.Chmod(f.path(c.path), c.mode))
			f.write(filestest.Tree{"second/gone": nil})
			kept := []string{"d/e/f"}
			if !strings.HasPrefix(c.path, "above/r/") {
				kept = append(kept, "gone") // The root that cannot be read may have it too.
			}
			sync(true, kept...)
			sync(true, kept...)

			// A directory that is really empty has the ETag that it had while it could not be read.
			check(t, os.Chmod(f.path(c.path), 0o700))
			f.write(filestest.Tree{"above/r/d/e": nil})
			sync(false)
		})
	}
}

func TestManyUnreadDirectoriesAreNamedByTheirParent(t *testing.T) {
	f := newFixture(t, "file_roots: {base: [$T/r]}", filestest.Texts("r/fine", "text"))
	for i := range 21 {
		check(t, os.MkdirAll(f.path("r/many"), 0o700))
		check(t, os.Mkdir(f.path(fmt.Sprint("r/many/", i)), 0))
	}
	check(t, os.Mkdir(f.path("r/one"), 0))
	obeyModes(t)
	if got := f.list("base").Unread; !slices.Equal(got, []string{"many", "one"}) {
		t.Errorf("got %q", got)
	}
}

func TestARemoteThatIsNotClonedLeavesItsEnvironmentUnread(t *testing.T) {
	f := newFixture(t,
		"{fileserver_backend: [roots, gitfs], file_roots: {base: [$T/r]}, gitfs_remotes: ['file://$T/repository']}",
		filestest.Texts("r/f", "text"))
	if page := f.list("base"); !slices.Equal(page.Unread, []string{""}) || len(page.Items) != 1 {
		t.Errorf("got %+v", page)
	}
}
