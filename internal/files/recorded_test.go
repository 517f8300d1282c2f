package files_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/internal/saltapi/shortcut"
	"github.com/saltgate/saltgate/normalize/value"
)

var recordedOn = release.Release{Series: 3007, Patch: 8}

var errDeclined = errors.New("the call went to the master")

func decline(context.Context, *netapi.Call) (any, error) { return nil, errDeclined }

func (f *fixture) Shortcut(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	return shortcut.Files{Server: f.Server, Config: f.source, Reader: f.reader}.Shortcut(ctx, call, next)
}

func (f *fixture) runner(user, fun string, kwargs ...any) (any, error) {
	call := &netapi.Call{Caller: f.caller(user), Kind: api.KindRunner, Fun: fun, Kwarg: value.NewMap(kwargs...)}
	return f.Shortcut(f.t.Context(), call, decline)
}

func TestRecordedCases(t *testing.T) {
	recordings, err := filestest.Recordings()
	check(t, err)
	for _, recording := range recordings {
		if recording.UsesGit() && !testkit.External {
			continue
		}
		t.Run(recording.ID, func(t *testing.T) {
			f := &fixture{t: t, dir: t.TempDir()}
			c, err := recording.Build(t.Context(), f.dir)
			check(t, err)
			for repository := range c.Git {
				f.fetch(repository)
			}
			f.start(string(c.Opts))
			f.source.SetRelease(recordedOn)
			f.expect("fileserver.envs", "", value.JSON(c.Envs))
			for env, answers := range c.Answers {
				f.expectLists(env, answers)
			}
			f.write(c.Then)
			for env, answers := range c.Answers {
				f.expectAllServed(env, answers, c.Encode)
				if c.Then == nil && len(answers.Served) > 0 {
					f.expectETagsOfServed(env)
				}
			}
		})
	}
}

func (f *fixture) expectAllServed(env string, answers filestest.Answers, encode func(string) string) {
	for request, want := range answers.Served {
		f.expectServed(env, "salt://"+encode(request), want)
	}
	for path, want := range answers.ServedEscaped {
		f.expectServed(env, "salt://|"+path, want)
		f.expectServed(env, path, want)
	}
}

func (f *fixture) expectLists(env string, answers filestest.Answers) {
	f.expect("fileserver.file_list", env, answers.FileList)
	f.expect("fileserver.dir_list", env, answers.DirList)
	f.expect("fileserver.empty_dir_list", env, answers.EmptyDirList)
	f.expect("fileserver.symlink_list", env, answers.SymlinkList)
	for prefix, want := range answers.ByPrefix {
		var got []string
		for path, detail := range f.listMaster(env, prefix).Named() {
			if detail.(*value.Map).Get("Type") == "f" {
				got = append(got, path)
			}
		}
		if !slices.Equal(got, want) {
			f.t.Errorf("the prefix %q gives %q, want %q", prefix, got, want)
		}
	}
}

func (f *fixture) listMaster(env, prefix string) *value.Map {
	call := &netapi.Call{
		Caller: f.caller("admin"), Kind: api.KindLocal, Fun: "cp.list_master", Arg: []any{env, prefix, "detail=True"},
	}
	result, err := f.Shortcut(f.t.Context(), call, func(context.Context, *netapi.Call) (any, error) {
		return value.NewMap("web1", []any{}), nil
	})
	check(f.t, err)
	return result.(*value.Map).Map("web1")
}

func (f *fixture) expect(fun, env string, recorded json.RawMessage) {
	f.t.Helper()
	result, err := f.runner("admin", fun, "saltenv", env)
	if errors.Is(err, errDeclined) && fun == "fileserver.symlink_list" && string(recorded) == "{}" {
		if names, _ := f.Server.EnvironmentNames(f.t.Context()); !slices.Contains(names, env) {
			return
		}
	}
	check(f.t, err)
	if strings.HasPrefix(string(recorded), `{"error"`) {
		// Where one name makes Salt raise, the others are listed, and a warning names it.
		if page := f.list(env); len(page.Items) == 0 || len(page.Warnings) != 1 {
			f.t.Errorf("got %d items and the warnings %q", len(page.Items), page.Warnings)
		}
		return
	}
	var got, want any
	check(f.t, errors.Join(json.Unmarshal(value.JSON(result), &got), json.Unmarshal(recorded, &want)))
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s %s (-Salt +saltgate):\n%s", fun, env, diff)
	}
}

func (f *fixture) expectServed(env, request string, want *filestest.Node) {
	f.t.Helper()
	got, err := f.Server.Read(f.t.Context(), env, request, 1000)
	refused := errors.Is(err, api.NotFound) || errors.Is(err, api.InvalidPath)
	if want == nil && !refused || want != nil && (err != nil || string(got) != want.Text) {
		f.t.Errorf("%q in %s gives %q, %v; Salt served %+v", request, env, got, err, want)
	}
}

// expectETagsOfServed holds the listing to the content: they come from different code.
func (f *fixture) expectETagsOfServed(env string) {
	f.t.Helper()
	for _, item := range f.list(env).Items {
		if item.Type == api.TypeDirectory {
			continue
		}
		want := ""
		content, err := f.Server.Read(f.t.Context(), env, item.Path, 1000)
		if err == nil {
			want = sum(string(content))
		}
		if text(item.ETag) != want || (item.Served != nil) != (err != nil) {
			f.t.Errorf("%q has the ETag %q, and its content %q (%v)", item.Path, text(item.ETag), want, err)
		}
	}
}
