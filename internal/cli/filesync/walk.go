package filesync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/openapi/client"
)

// maxPath is the longest path that Linux opens. It also bounds the depth that a server can lead a sync to.
const maxPath = 4096

var (
	etagForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

	errUnchanged = errors.New("the directory is unchanged")
)

// node is a file or a directory of the server's listing. A file without an ETag is not served.
type node struct {
	Name, ETag string
	Dir        bool
	Size, Time int64
	Children   []*node
	// Unread is set on the root, and names the directories that the server could not read whole.
	Unread []string
}

// visit is a directory whose content has to be asked for.
type visit struct {
	path      string
	now, last *node
}

// walk gives the server's listing. It asks only for the directories whose ETag differs from that in last, which may be
// nil, and gives last itself if nothing has changed.
func (s *syncer) walk(ctx context.Context, last *node) (*node, error) {
	root := &node{Dir: true}
	s.unread = map[string]bool{}
	for level := []visit{{now: root, last: last}}; len(level) > 0; {
		below := make([][]visit, len(level))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(workers)
		for i, v := range level {
			group.Go(func() (err error) {
				below[i], err = s.visit(ctx, v)
				return err
			})
		}
		err := group.Wait()
		if errors.Is(err, errUnchanged) {
			return last, nil
		}
		if err != nil {
			return nil, err
		}
		level = slices.Concat(below...)
	}
	root.Unread = slices.Sorted(maps.Keys(s.unread))
	root.computeETags()
	return root, nil
}

// visit lists a directory: whole if it is new, and else its children, of which it gives the directories that changed.
func (s *syncer) visit(ctx context.Context, v visit) (changed []visit, err error) {
	params := client.ListFilesParams{Saltenv: &s.Saltenv, Path: &v.path, Recursive: new(v.last == nil)}
	// An unread directory has the ETag of an empty one, so only a listing tells whether it is still unread.
	if v.path == "" && v.last != nil && len(v.last.Unread) == 0 {
		params.IfNoneMatch = new(`"` + v.last.ETag + `"`)
	}
	items, err := s.list(ctx, params)
	if v.path != "" && errors.Is(err, api.NotFound) {
		err = fmt.Errorf("%q: %w", v.path, errStale)
	}
	if err != nil {
		return nil, err
	}
	if err := fill(v, items); err != nil || v.last == nil {
		return nil, err
	}
	before := map[string]*node{}
	for _, child := range v.last.Children {
		if child.Dir {
			before[child.Name] = child
		}
	}
	for _, child := range v.now.Children {
		if old := before[child.Name]; child.Dir && old != nil && old.ETag == child.ETag {
			child.Children = old.Children
		} else if child.Dir {
			changed = append(changed, visit{path: tree.Join(v.path, child.Name), now: child, last: old})
		}
	}
	return changed, nil
}

func (s *syncer) list(ctx context.Context, params client.ListFilesParams) ([]client.File, error) {
	reply, err := s.Client.ListFilesWithResponse(ctx, &params)
	switch {
	case err != nil:
		return nil, err
	case reply.StatusCode() == http.StatusNotModified && params.IfNoneMatch != nil:
		return nil, errUnchanged
	case reply.JSON200 == nil:
		return nil, remote.Refusal(reply.HTTPResponse, reply.Body)
	case reply.JSON200.Etag == nil:
		return nil, fmt.Errorf("the server cannot give ETags for this environment: %q", reply.JSON200.Warnings)
	case reply.JSON200.NextCursor != nil:
		return nil, errors.New("the server gave a part of a listing that was asked for whole")
	}
	if *params.Path == "" {
		for _, warning := range reply.JSON200.Warnings {
			s.note("the server warns: %q", warning)
		}
	}
	if unread := reply.JSON200.Unread; unread != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, dir := range *unread {
			s.unread[dir] = true
		}
	}
	return reply.JSON200.Items, nil
}

// fill puts the items of a listing under its directory. One item that does not belong there refuses them all.
func fill(v visit, items []client.File) error {
	dirs := map[string]*node{v.path: v.now}
	for _, item := range items {
		if item.Path == v.path && v.path != "" {
			return fmt.Errorf("%q: %w", v.path, errStale) // The directory has become a file.
		}
		parent, name := tree.Split(item.Path)
		child := &node{Name: name, Dir: string(item.Type) == string(api.TypeDirectory)}
		if item.Etag != nil && item.Size != nil {
			child.ETag, child.Size = *item.Etag, *item.Size
		}
		if item.Time != nil {
			child.Time = item.Time.Unix()
		}
		if !safePath(item.Path) || dirs[parent] == nil || child.ETag != "" && !etagForm.MatchString(child.ETag) {
			return fmt.Errorf("the server's listing is refused: its entry %.200q is malformed, "+
				"or lies outside the directory", item.Path)
		}
		dirs[parent].Children = append(dirs[parent].Children, child)
		if child.Dir && v.last == nil {
			dirs[item.Path] = child
		}
	}
	return nil
}

func safePath(path string) bool {
	return fs.ValidPath(path) && path != "." && len(path) <= maxPath && !strings.Contains(path, "\x00")
}

// computeETags works out the ETags of directories from what was really received. Those that the server gave may be of
// different moments, and would then hide a change from the next sync.
func (n *node) computeETags() {
	children := make([]normalize.Child, len(n.Children))
	for i, child := range n.Children {
		if child.Dir {
			child.computeETags()
		}
		children[i] = normalize.Child{Name: child.Name, Dir: child.Dir, ETag: child.ETag}
	}
	n.ETag = normalize.DirETag(children)
}
