package files_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

func TestRequestsStayInsideTheRoots(t *testing.T) {
	f := newFixture(t, "file_roots: {__env__: [$T/envs/__env__]}", filestest.Texts("envs/dev/f", "f", "secret", "secret"))
	for _, c := range []struct {
		env, path string
		want      api.Code
	}{
		{"dev", "../../secret", api.InvalidPath},
		{"dev", "a/../../../secret", api.InvalidPath},
		{"dev", "..", api.InvalidPath},
		{"dev", f.path("secret"), api.InvalidPath},
		{"dev", "f\x00", api.InvalidPath},
		{"dev", strings.Repeat("a/", 3000), api.InvalidPath},
		{"dev", "%2e%2e/%2e%2e/secret", api.NotFound},
		{"dev", `..\..\secret`, api.NotFound},
		{"..", "secret", api.InvalidRequest},
		{"dev/../..", "secret", api.InvalidRequest},
		{".", "dev/f", api.InvalidRequest},
	} {
		_, findErr := f.Find(t.Context(), f.caller("admin"), c.env, c.path)
		_, listErr := f.List(t.Context(), f.caller("admin"), files.Query{Env: c.env, Path: c.path, Limit: 1})
		if !errors.Is(findErr, c.want) || !errors.Is(listErr, c.want) {
			t.Errorf("%.40q in %q gave %v and %v, want %s", c.path, c.env, findErr, listErr, c.want)
		}
	}
	_, err := f.Find(t.Context(), f.caller("admin"), "dev", "salt://secret?saltenv=..")
	if !errors.Is(err, api.InvalidRequest) {
		t.Errorf("an environment inside a URL gave %v", err)
	}
}

func TestTwoLoopsAreCutWithAWarning(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Tree{"r/d/one": {Link: "."}, "r/d/two": {Link: "."}, "r/z/f": {Text: "f"}})
	page := f.list("base")
	if len(page.Warnings) == 0 || !strings.Contains(page.Warnings[0], "links that loop") {
		t.Errorf("got the warnings %q", page.Warnings)
	}
	if got := f.etags("base"); got["z/f"] != sum("f") || got["/"] != text(page.ETag) {
		t.Errorf("beside the loops, z/f has the ETag %q, and the root's went from %q to %q",
			got["z/f"], text(page.ETag), got["/"])
	}
}

func TestAFileThatOneRootHidesStillShadowsTheNext(t *testing.T) {
	const settings = "file_roots: {base: [$T/r, $T/r2]}\nfileserver_followsymlinks: false\nfileserver_ignoresymlinks: true"
	f := newFixture(t, settings, filestest.Tree{
		"r/real/f": {Text: "first"}, "r/dir": {Link: "real"}, "r/file": {Link: "real/f"}, "r/out": {Link: "../r2/dir"},
		"r2/dir/f": {Text: "second"}, "r2/file": {Text: "second"}, "r2/out/f": {Text: "own"},
	})
	if got := f.etags("base"); got["dir/f"] != sum("first") || got["file"] != sum("first") || got["out/f"] != sum("own") {
		t.Errorf("got %q", got)
	}
	f.expectETagsOfServed("base")
}

func FuzzFindNeverLeavesTheRoots(f *testing.F) {
	fixture := newFixture(f,
		"file_roots: {__env__: [$T/envs/__env__]}", filestest.Texts("envs/dev/f", "f", "secret", "secret"))
	f.Add("dev", "salt://|f")
	f.Add("dev", "salt://../../secret?index=0&saltenv=dev")
	f.Add("../", "secret")
	f.Fuzz(func(t *testing.T, env, path string) {
		content, err := fixture.Server.Read(t.Context(), env, path, 100)
		if _, explained := errors.AsType[*api.Error](err); !explained && string(content) != "f" {
			t.Errorf("got %q, %v", content, err)
		}
	})
}
