package filesync_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/cli/filesync"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/openapi/client"
)

// These tests are about servers that misbehave. Those against a real gateway are in integration.

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(path, content string) api.File {
	return api.File{
		Path: path, Type: api.TypeFile, ETag: new(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))),
		Size: new(int64(len(content))),
	}
}

func directory(path string) api.File { return api.File{Path: path, Type: api.TypeDirectory} }

func sync(t *testing.T, dir string, items []api.File, content http.HandlerFunc) (filesync.Result, error) {
	t.Helper()
	routes := http.NewServeMux()
	routes.HandleFunc("/files/content", content)
	routes.HandleFunc("/files", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		check(t, json.NewEncoder(w).Encode(api.FileList{ETag: new(""), Items: items}))
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	c, err := client.NewClientWithResponses(server.URL)
	check(t, err)
	return filesync.Sync(t.Context(), filesync.Options{
		Client: c, Saltenv: "base", Dir: dir, Progress: func(int64) io.Writer { return io.Discard },
	})
}

func serve(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("If-Match")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

// found gives the regular files below dir, without the sync's own records.
func found(t *testing.T, dir string) (paths []string) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.Contains(path, ".saltgate-sync/") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestAListingCannotLeadOutOfTheFolder(t *testing.T) {
	for _, path := range []string{
		"../out", "d/../../out", "$T/out", "d//out", "./out", "", ".", "..", "out\x00", "link/out", "unlisted/out",
	} {
		around := t.TempDir()
		check(t, filestest.Tree{"mirror/link": {Link: around}}.Write(around))
		items := []api.File{directory("d"), directory("link"), file(strings.ReplaceAll(path, "$T", around), "text")}
		_, err := sync(t, filepath.Join(around, "mirror"), items, serve("text"))
		if written := found(t, around); err == nil || written != nil {
			t.Errorf("%q gave the error %v, and wrote %q", path, err, written)
		}
	}
}

func TestAListingCannotReplaceTheSyncsRecords(t *testing.T) {
	dir := t.TempDir()
	result, err := sync(t, dir, []api.File{directory(".saltgate-sync"), file(".saltgate-sync/journal", "text")},
		serve("text"))
	check(t, err)
	if result.Fetched != 0 || len(result.Notes) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestWrongContentIsNeverPutInPlace(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, "text")
		}
	}
	for name, content := range map[string]http.HandlerFunc{
		"other": serve("next"), "short": serve("te"), "endless": endless,
	} {
		dir := t.TempDir()
		_, err := sync(t, dir, []api.File{file("f", "text")}, content)
		if written := found(t, dir); err == nil || !strings.Contains(err.Error(), "ETag") || written != nil {
			t.Errorf("%s content gave the error %v, and wrote %q", name, err, written)
		}
	}
}

func TestADownloadResumesWhereItWasCut(t *testing.T) {
	dir := t.TempDir()
	items := []api.File{file("f", "0123456789")}
	_, err := sync(t, dir, items, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") == "" {
			w.Header().Set("Content-Length", "10")
			_, _ = io.WriteString(w, "0123")
			check(t, http.NewResponseController(w).Flush())
		}
		panic(http.ErrAbortHandler)
	})
	if written := found(t, dir); err == nil || written != nil {
		t.Fatalf("the cut download gave the error %v, and wrote %q", err, written)
	}
	// The start is wrong here, so only a sync that keeps its own gets the listed ETag.
	_, err = sync(t, dir, items, serve("xxxx456789"))
	check(t, err)
	if content, _ := os.ReadFile(filepath.Join(dir, "f")); string(content) != "0123456789" {
		t.Errorf("got %q", content)
	}
}

func TestWhatAKilledSyncWroteIsStillItsOwn(t *testing.T) {
	dir, killed := t.TempDir(), t.TempDir()
	var items []api.File
	for i := range 20 {
		items = append(items, file(fmt.Sprint("f", i+10), "text"))
	}
	// A copy of the folder in the middle of a sync is what a kill would leave.
	_, err := sync(t, dir, items, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("path") == "f29" {
			for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
				if others, _ := filepath.Glob(filepath.Join(dir, "f*")); len(others) == len(items)-1 {
					break
				}
				time.Sleep(time.Millisecond)
			}
			check(t, os.CopyFS(killed, os.DirFS(dir)))
		}
		serve("text")(w, r)
	})
	check(t, err)
	result, err := sync(t, killed, nil, serve(""))
	check(t, err)
	if left := found(t, killed); result.Deleted != len(items)-1 || left != nil {
		t.Errorf("deleted %d, and left %q", result.Deleted, left)
	}
}

func TestAFileSavedDuringItsDownloadIsKept(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "top.sls")
	_, err := sync(t, dir, []api.File{file("top.sls", "theirs")}, func(w http.ResponseWriter, r *http.Request) {
		check(t, os.WriteFile(path, []byte("mine"), 0o600))
		serve("theirs")(w, r)
	})
	content, _ := os.ReadFile(path)
	if string(content) != "mine" || err == nil || !strings.Contains(err.Error(), "in the way") {
		t.Errorf("the file holds %q; %v", content, err)
	}
}

func TestAnEditIsSavedBeforeItIsReplaced(t *testing.T) {
	for _, when := range []string{"before", "during", "never"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "top.sls")
		editIf := func(now string) {
			if now == when {
				check(t, os.WriteFile(path, []byte("my edit"), 0o600))
			}
		}
		_, err := sync(t, dir, []api.File{file("top.sls", "old")}, serve("old"))
		check(t, err)
		editIf("before")
		_, err = sync(t, dir, []api.File{file("top.sls", "new")}, func(w http.ResponseWriter, r *http.Request) {
			editIf("during")
			serve("new")(w, r)
		})
		check(t, err)
		saved, err := filepath.Glob(filepath.Join(dir, ".saltgate-sync/edits/*/top.sls"))
		check(t, err)
		var got []string
		for _, name := range append(saved, path) {
			content, err := os.ReadFile(name)
			check(t, err)
			got = append(got, string(content))
		}
		want := "my edit, new"
		if when == "never" {
			want = "new"
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("edited %s: the files hold %q", when, got)
		}
	}
}
