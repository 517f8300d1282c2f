package shortcut

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// Files answers the fileserver runner's listings, and adds detail=True to two of Salt's functions.
// All its fields are required.
type Files struct {
	Server *files.Server
	Config *config.Source
	// Reader asks a minion for its own saltenv.
	Reader link.Reader
}

// manifestKey names an environment, and the backends to list it from as the fileserver runner takes them.
type manifestKey struct{ env, backends string }

// listings are the functions of the fileserver runner that a manifest answers.
var listings = map[string]func(*files.Manifest) any{
	"fileserver.file_list":      func(m *files.Manifest) any { return m.Names(false) },
	"fileserver.dir_list":       func(m *files.Manifest) any { return m.Names(true) },
	"fileserver.empty_dir_list": func(m *files.Manifest) any { return m.EmptyDirs() },
	"fileserver.symlink_list": func(m *files.Manifest) any {
		links := m.Links()
		sorted := value.NewMap()
		for _, path := range slices.Sorted(maps.Keys(links)) {
			sorted.Append(path, value.FromBytes([]byte(links[path])))
		}
		return sorted
	},
}

// Shortcut is a netapi.Shortcut.
func (s Files) Shortcut(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	switch {
	case call.Kind == api.KindLocal && call.Fun == "cp.list_master":
		return s.listMaster(ctx, call, next)
	case call.Kind != api.KindRunner || call.Fun != "fileserver.envs" && listings[call.Fun] == nil:
		return next(ctx, call)
	}
	call, detail := withoutDetail(call)
	parameters := []string{"saltenv", "backend"}
	if call.Fun == "fileserver.envs" {
		parameters = []string{"backend", "sources"}
	}
	if !call.RunnerAllowed(parameters...) {
		return s.afterMaster(ctx, call, next, detail)
	}
	if call.Fun == "fileserver.file_list" && detail {
		return s.fileListDetail(ctx, call, next)
	}
	if result, ok := s.listing(ctx, call); ok {
		return result, nil
	}
	return next(ctx, call)
}

// withoutDetail takes away the keyword that Salt does not know, and says whether it was true. A form sends it as text.
func withoutDetail(call *netapi.Call) (*netapi.Call, bool) {
	detail, given := call.Keyword("detail")
	if !given {
		return call, false
	}
	if text, isText := detail.(string); isText {
		detail = saltarg.Value(text)
	}
	return call.Without("detail"), value.Truthy(detail)
}

// afterMaster lets the master judge a caller whose right saltgate cannot see, and adds the detail if it answers.
func (s Files) afterMaster(ctx context.Context, call *netapi.Call, next netapi.Next, detail bool) (any, error) {
	result, err := next(ctx, call)
	if err != nil || !detail || call.Fun != "fileserver.file_list" || !isListing(result) {
		return result, err
	}
	return s.fileListDetail(ctx, call, func(context.Context, *netapi.Call) (any, error) { return result, nil })
}

// listing answers a call if every backend is one that saltgate reads itself. On any doubt it leaves the call to the master.
func (s Files) listing(ctx context.Context, call *netapi.Call) (any, bool) {
	if !s.Server.ListsAsSalt(call.Fun) {
		return nil, false
	}
	if call.Fun == "fileserver.envs" {
		args, ok := call.Bind("backend", "sources")
		names, err := s.Server.EnvironmentNames(ctx)
		return names, ok && err == nil && !value.Truthy(args.Get("backend")) && !value.Truthy(args.Get("sources"))
	}
	key, ok := listingKey(call)
	if !ok || key.backends != "" {
		return nil, false
	}
	if call.Fun == "fileserver.symlink_list" {
		// gitfs gives no links for an environment that only its fallback answers.
		if names, _ := s.Server.EnvironmentNames(ctx); !slices.Contains(names, key.env) {
			return nil, false
		}
	}
	manifest, err := s.Server.ManifestOf(ctx, key.env, key.backends)
	if errors.Is(err, api.UnknownEnvironment) {
		return []string{}, true
	} else if err != nil || len(manifest.Root.Unread) > 0 {
		return nil, false
	}
	return listings[call.Fun](manifest), true
}

func listingKey(call *netapi.Call) (manifestKey, bool) {
	args, ok := call.Bind("saltenv", "backend")
	key := manifestKey{env: files.DefaultEnv, backends: strings.Join(tree.Texts(args.Get("backend")), ",")}
	if env, given := args.Lookup("saltenv"); given {
		key.env = value.Str(env)
	}
	return key, ok
}

func (s Files) fileListDetail(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	key, ok := listingKey(call)
	if !ok {
		return next(ctx, call)
	}
	return s.detail(ctx, key, everyPath)
}

func everyPath(string) bool { return true }

// detail gives {path: {Time, ETag, Size, Type}} for the wanted paths. Like Salt, it lists nothing
// for an unknown environment. Of a file and a directory with one name, the file is given.
func (s Files) detail(ctx context.Context, key manifestKey, wanted func(path string) bool) (*value.Map, error) {
	manifest, err := s.Server.ManifestOf(ctx, key.env, key.backends)
	if errors.Is(err, api.UnknownEnvironment) {
		return value.NewMap(), nil
	} else if err != nil {
		return nil, err
	}
	details := value.NewMap()
	entries := manifest.Root.Entries(true)
	for i, entry := range entries {
		shadowed := i+1 < len(entries) && entries[i+1].Path == entry.Path
		if !shadowed && wanted(entry.Path) {
			details.Append(entry.Path, detailOf(entry))
		}
	}
	return details, nil
}

func detailOf(entry *tree.Entry) *value.Map {
	var time, etag, size any
	if entry.State == tree.Served {
		etag, size = entry.ETag, entry.Size
		if entry.Time != 0 {
			time = entry.Time
		}
	}
	return value.NewMap("Time", time, "ETag", etag, "Size", size, "Type", entry.TypeLetter())
}

// isListing reports whether a return is a list, or what the bus leaves of a long one.
func isListing(result any) bool {
	_, isList := result.([]any)
	return isList || result == "VALUE_TRIMMED"
}
