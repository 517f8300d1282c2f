package viasalt

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// protocol is the version of the extension's requests and answers.
	protocol = 1
	// restarts is how often a manifest may change while its pages are read.
	restarts = 3
)

// manifest reads the extension's manifest page by page. If that is unchanged, it gives last.
func (b *Backend) manifest(ctx context.Context, env string, last listing) (listing, error) {
	for range restarts {
		now, complete, err := b.pages(ctx, env, last)
		if complete || err != nil {
			return now, err
		}
	}
	return listing{}, api.Unavailable.Errorf("the files of %q keep changing while they are listed; try again", env)
}

func (b *Backend) pages(ctx context.Context, env string, last listing) (now listing, complete bool, err error) {
	layer := newBuilder()
	for offset := int64(0); ; {
		page, err := b.extension(ctx, "saltgate.manifest", "saltenv", env, "have", last.revision, "offset", offset)
		if err != nil {
			return now, false, err
		}
		if page.Get("unchanged") == true && last.root != nil {
			return last, true, nil
		}
		if offset > 0 && page.Text("revision") != now.revision {
			return now, false, nil
		}
		now.revision = page.Text("revision")
		rows, whole := page.Get("entries").([]any)
		if !whole {
			return now, false, api.MasterError.Errorf("the master trimmed the extension's manifest; " +
				"raise its max_event_size")
		}
		for _, row := range rows {
			layer.addRow(row)
		}
		next, _ := page.Get("next").(int64)
		if next <= offset {
			now.root = layer.finish()
			return now, true, nil
		}
		offset = next
	}
}

// namesOnly lists an environment with the runners that every master has.
func (b *Backend) namesOnly(ctx context.Context, env string, why error) (listing, error) {
	var files, dirs []string
	backends := b.names
	group, ctx := errgroup.WithContext(ctx)
	ask := func(into *[]string, fun string, kwargs ...any) {
		group.Go(func() (err error) {
			*into, err = b.list(ctx, fun, kwargs...)
			return err
		})
	}
	ask(&files, "fileserver.file_list", "saltenv", env)
	ask(&dirs, "fileserver.dir_list", "saltenv", env)
	if backends == nil {
		ask(&backends, "fileserver.envs", "sources", true) // The runner sorts a map, and so gives the backends' names.
	}
	if err := group.Wait(); err != nil {
		return listing{}, err
	}
	meta := tree.Meta{State: tree.Unknown}
	if len(backends) == 1 {
		meta.Backend = backends[0]
	}
	layer := newBuilder()
	const warning = "the files of %s have no size, time or ETag, since %v: %s"
	layer[""].Warnings = []string{fmt.Sprintf(warning, strings.Join(backends, ", "), why, advice)}
	for _, path := range dirs {
		layer.add(path, true, meta)
	}
	for _, path := range files {
		layer.add(path, false, meta)
	}
	return listing{root: layer.finish()}, nil
}

// builder makes a layer from paths. It holds the directories by path.
type builder map[string]*tree.Dir

func newBuilder() builder { return builder{"": {}} }

// addRow takes [path, type, size, time, etag, backend].
func (b builder) addRow(item any) {
	var row [6]any
	fields, _ := item.([]any)
	copy(row[:], fields)
	var meta tree.Meta
	path, _ := row[0].(string)
	meta.Size, _ = row[2].(int64)
	meta.Time, _ = row[3].(int64)
	meta.Backend, _ = row[5].(string)
	meta.ETag, _ = row[4].(string)
	if meta.ETag != "" {
		meta.State = tree.Served
	}
	b.add(path, row[1] == "d", meta)
}

func (b builder) add(path string, isDir bool, meta tree.Meta) {
	parent, name := tree.Split(path)
	switch {
	case !fs.ValidPath(path) || path == ".":
		b[""].Warnings = append(b[""].Warnings, value.Repr(path)+" is left out: it is no relative path")
	case isDir:
		dir := b.dir(path, meta.Backend)
		dir.Listed = true
		dir.Time = meta.Time
		dir.Backend = meta.Backend
	default:
		dir := b.dir(parent, meta.Backend)
		dir.Files = append(dir.Files, tree.File{Meta: meta, Name: name, Listed: true})
	}
}

func (b builder) dir(path, backend string) *tree.Dir {
	if b[path] == nil {
		above, name := tree.Split(path)
		b[path] = &tree.Dir{Name: name, Backend: backend}
		parent := b.dir(above, backend)
		parent.Dirs = append(parent.Dirs, b[path])
	}
	return b[path]
}

func (b builder) finish() *tree.Dir {
	b[""].Sort()
	return b[""]
}
