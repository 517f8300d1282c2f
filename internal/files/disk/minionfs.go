package disk

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize/value"
)

// MinionFS is Salt's minionfs backend: the files that minions have pushed, each under its minion's id.
type MinionFS struct {
	*settings
	disk                 *Disk
	env, mount, cacheDir string
	exposed              func(minion string) bool

	mu sync.Mutex
	// mounted keeps the layer of each minion's folder for as long as the folder is unchanged.
	mounted map[*tree.Dir]*tree.Dir
}

// MinionFS reads the backend's settings.
func (d *Disk) MinionFS(opts *value.Map) *MinionFS {
	return &MinionFS{
		settings: readSettings(opts),
		disk:     d,
		env:      cmp.Or(opts.Text("minionfs_env"), "base"),
		mount:    tree.Mountpoint(opts.Text("minionfs_mountpoint")),
		cacheDir: filepath.Join(opts.Text("cachedir"), "minions"),
		exposed:  tree.Exposure(tree.Texts(opts.Get("minionfs_whitelist")), tree.Texts(opts.Get("minionfs_blacklist"))),
	}
}

// Envs gives minionfs_env.
func (b *MinionFS) Envs(context.Context) ([]string, error) { return []string{b.env}, nil }

// Layers gives a layer for each minion that has pushed something.
func (b *MinionFS) Layers(ctx context.Context, env string) (layers []*tree.Dir, err error) {
	if env != b.env {
		return nil, tree.ErrNoEnvironment
	}
	minions, err := os.ReadDir(b.cacheDir)
	if err != nil && !os.IsNotExist(err) {
		return []*tree.Dir{{Warnings: []string{"minionfs cannot be listed: " + cause(err)}, Unread: true}}, exhaustion(err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	mounted := map[*tree.Dir]*tree.Dir{}
	for _, minion := range minions {
		r := b.rules(minion.Name())
		if !mayBeFolder(r.path) || !b.exposed(minion.Name()) {
			continue
		}
		dir, err := b.disk.root(rootKey{b.settings, r.path}, r).layer(ctx)
		if err != nil {
			return nil, err
		}
		mounted[dir] = cmp.Or(b.mounted[dir], tree.Mount(r.prefix, dir))
		layers = append(layers, mounted[dir])
	}
	b.mounted = mounted
	return layers, nil
}

// Find gives a pushed file.
func (b *MinionFS) Find(ctx context.Context, req tree.Request) (*tree.Source, error) {
	if req.Env != b.env {
		return nil, tree.ErrNoEnvironment
	}
	below, mounted := strings.CutPrefix(req.Path, tree.Join(b.mount, ""))
	minion, rel, complete := strings.Cut(below, "/")
	if !mounted || !complete || !b.exposed(minion) {
		return nil, tree.ErrNotServed
	}
	return b.disk.find(ctx, b.rules(minion), rel)
}

// rules list no link and serve no top.sls, so that a minion cannot choose another's states.
func (b *MinionFS) rules(minion string) rules {
	folder, prefix := filepath.Join(b.cacheDir, minion, "files"), tree.Join(b.mount, minion)
	return rules{
		backend: "minionfs", path: folder, prefix: prefix,
		lists: func(rel string, e entry) bool {
			return e.link == "" && (e.kind == directory || !b.ignored(tree.Join(prefix, rel)))
		},
		serves: func(rel string) bool { return path.Base(rel) != "top.sls" && !b.ignored(under(folder, rel)) },
	}
}
