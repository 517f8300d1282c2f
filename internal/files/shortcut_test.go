package files_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// stockMaster answers as a master without the extension, whose s3fs holds two files, and whose db1 has its own saltenv.
type stockMaster struct {
	link.Reader
	mu    sync.Mutex
	calls int
}

func (m *stockMaster) ReadRunner(_ context.Context, call link.Call) (any, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls++
	inBase := call.Kwarg.Get("saltenv") == "base"
	switch {
	case call.Fun == "fileserver.envs":
		return []any{"base"}, nil
	case call.Fun == "fileserver.file_list" && inBase:
		return []any{"both", "s3/f"}, nil
	case strings.HasPrefix(call.Fun, "fileserver."):
		return []any{}, nil
	}
	return nil, api.MasterError.Errorf("'%s' is not available.", call.Fun)
}

func (*stockMaster) ReadMinion(_ context.Context, minion string, _ link.Call) (any, error) {
	return map[string]any{"db1": "dev"}[minion], nil
}

func TestABackendWithoutTheExtensionGivesNamesAndAHint(t *testing.T) {
	reader := &stockMaster{}
	f := &fixture{t: t, dir: t.TempDir(), reader: reader}
	f.write(filestest.Texts("r/both", "disk", "r/disk/f", "f"))
	f.start(oneRoot + "\nfileserver_backend: [roots, s3fs, saltgate]")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	f.Server.Run(stopped)
	if reader.calls != 0 {
		t.Errorf("the background work asked the master %d times", reader.calls)
	}
	page := f.list("base")
	var got []string
	for _, item := range page.Items {
		detailed := item.ETag != nil && item.Size != nil && item.Time != nil
		got = append(got, fmt.Sprint(item.Path, " ", text(item.Backend), " ", detailed))
	}
	want := "both roots true, disk roots true, disk/f roots true, s3 s3fs false, s3/f s3fs false"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
	if page.ETag != nil || len(page.Warnings) != 1 || !strings.Contains(page.Warnings[0], "saltgate extension install") {
		t.Errorf("got the ETag %q and the warnings %q", text(page.ETag), page.Warnings)
	}
	if _, err := f.Server.Find(t.Context(), "base", "s3/f"); !errors.Is(err, api.Unsupported) {
		t.Errorf("the content gave %v", err)
	}
	if _, err := f.Server.Manifest(t.Context(), "nope"); !errors.Is(err, api.UnknownEnvironment) {
		t.Errorf("an unknown environment gave %v", err)
	}
	if _, err := f.runner("admin", "fileserver.file_list"); !errors.Is(err, errDeclined) {
		t.Errorf("a plain listing gave %v", err)
	}
	for choice, want := range map[string]int{"": 5, "roots": 3, "-roots": 3, "-roots,-s3fs": 0} {
		details, err := f.runner("admin", "fileserver.file_list", "detail", true, "backend", choice)
		check(t, err)
		if got := details.(*value.Map).Len(); got != want {
			t.Errorf("backend=%s gave %d entries, want %d", choice, got, want)
		}
	}
}

func TestACallerWithoutTheRightIsLeftToTheMaster(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Texts("r/f", "f"))
	for _, detail := range []bool{false, true} {
		if result, err := f.runner("nobody", "fileserver.file_list", "detail", detail); !errors.Is(err, errDeclined) {
			t.Errorf("detail=%v gave %v, %v", detail, result, err)
		}
	}
}

func TestAPrefixFollowsTheMastersRelease(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Texts("r/d/f", "", "r/d2/f", "", "r/e", ""))
	for _, c := range []struct{ version, prefix, want string }{
		{"3008.7", "d/", "d/f"},
		{"3008.7", "/d//", "d/f"},
		{"3008.7", "d", "d d/f d2 d2/f"},
		{"3008.7", "/", "d d/f d2 d2/f e"},
		{"3008.6", "d/", "d d/f d2 d2/f"},
		{"3007.17", "d/", "d d/f d2 d2/f"},
	} {
		running, err := release.Parse(c.version)
		check(t, err)
		f.source.SetRelease(running)
		var got []string
		for path := range f.listMaster("base", c.prefix).Named() {
			got = append(got, path)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("on %s the prefix %q gives %q, want %s", c.version, c.prefix, got, c.want)
		}
	}
}

func TestListMasterDetailFollowsEachMinion(t *testing.T) {
	f := &fixture{t: t, dir: t.TempDir(), reader: &stockMaster{}}
	f.write(filestest.Texts("r/f", "base", "dev/f", "dev"))
	f.start("file_roots: {base: [$T/r], dev: [$T/dev]}")
	call := &netapi.Call{
		Caller: f.caller("nobody"), Kind: api.KindLocal, Fun: "cp.list_master", Kwarg: value.NewMap("detail", true),
	}
	result, err := f.Shortcut(t.Context(), call, func(_ context.Context, sent *netapi.Call) (any, error) {
		if _, kept := sent.Keyword("detail"); kept {
			t.Error("a stock minion was sent detail")
		}
		return value.NewMap("web1", []any{"f"}, "db1", "VALUE_TRIMMED", "silent", false), nil
	})
	check(t, err)
	returns := result.(*value.Map)
	if returns.Map("web1").Map("f").Get("ETag") != sum("base") ||
		returns.Map("db1").Map("f").Get("ETag") != sum("dev") || returns.Get("silent") != false {
		t.Errorf("got %s", value.JSON(returns))
	}
}
