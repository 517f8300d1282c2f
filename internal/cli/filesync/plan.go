package filesync

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/files/tree"
)

var errInTheWay = errors.New("something that no sync wrote is in the way; move it, or pass --overwrite")

// wanted is what the folder should hold.
type wanted struct {
	files map[string]*node
	dirs  map[string]bool
	// unread holds the files and directories that the server has and cannot read.
	unread map[string]bool
}

// unreadAbove gives the path, or the nearest directory above it, that the server cannot read.
func (w wanted) unreadAbove(path string) (string, bool) {
	for path != "" && !w.unread[path] {
		path, _ = tree.Split(path)
	}
	return path, w.unread[path]
}

func (s *syncer) wanted(listing *node) wanted {
	want := wanted{files: map[string]*node{}, dirs: map[string]bool{}, unread: map[string]bool{}}
	for _, dir := range listing.Unread {
		want.unread[dir] = true
	}
	var add func(at string, dir *node)
	add = func(at string, dir *node) {
		for _, child := range dir.Children {
			switch path := tree.Join(at, child.Name); {
			case strings.EqualFold(path, ownDir):
				s.note("%q is left out: the sync keeps its own records there", path)
			case child.Dir:
				want.dirs[path] = true
				add(path, child)
			case child.ETag == "":
				s.note("%q is left out: Salt lists it, and cannot serve it", path)
				// It may be a directory that the server cannot even look at.
				want.unread[path] = want.unread[path] || !want.dirs[path]
			case want.dirs[path]:
				s.note("the file %q is left out: a directory has the same name", path)
			default:
				want.files[path] = child
			}
		}
	}
	add("", listing)
	return want
}

// deleteUnwanted deletes what a sync wrote and the server no longer has, unless somebody has changed it since.
// It keeps the files of which the server cannot tell, and counts them by the path that could not be read.
func (s *syncer) deleteUnwanted(want wanted) (keptFiles map[string]int) {
	keptFiles = map[string]int{}
	for path, known := range s.state.Files {
		if want.files[path] != nil {
			continue
		}
		etag, err := s.etag(path)
		if above, unread := want.unreadAbove(path); unread && !errors.Is(err, fs.ErrNotExist) {
			keptFiles[above]++
			continue
		}
		if etag == known.ETag {
			if err := s.root.Remove(path); err != nil {
				s.fail(path, err)
				continue
			}
			s.result.Deleted++
		} else if !errors.Is(err, fs.ErrNotExist) {
			s.note("%q is gone from the server, and is kept because it was changed here", path)
		}
		delete(s.state.Files, path)
		s.dirty = true
	}
	s.deleteUnwantedDirs(want)
	return keptFiles
}

func (s *syncer) deleteUnwantedDirs(want wanted) {
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(s.state.Dirs))) {
		if _, unread := want.unreadAbove(path); unread || want.dirs[path] {
			continue
		}
		// A directory that holds somebody's files stays, and is tried again next time.
		info, err := s.root.Lstat(path)
		if err == nil && info.IsDir() {
			if err := s.root.Remove(path); err != nil {
				continue
			}
		}
		delete(s.state.Dirs, path)
		s.dirty = true
	}
}

// makeDirs makes the missing directories. Nothing is written below one that cannot be had, such as a link.
func (s *syncer) makeDirs(want wanted) {
	for _, path := range slices.Sorted(maps.Keys(want.dirs)) {
		if parent, _ := tree.Split(path); parent != "" && !want.dirs[parent] {
			delete(want.dirs, path)
		} else if err := s.makeDir(path); err != nil {
			s.fail(path, err)
			delete(want.dirs, path)
		}
	}
}

func (s *syncer) makeDir(path string) error {
	info, err := s.root.Lstat(path)
	switch {
	case err == nil && info.IsDir():
		return nil
	case err == nil:
		return errors.New("something that no sync wrote is in the way of a directory; move it")
	}
	if err := s.appendToJournal(journalEntry{Path: path}); err != nil {
		return err
	}
	s.state.Dirs[path] = true
	s.dirty = true
	return s.root.Mkdir(path, 0o777)
}

// missing gives the files to fetch. One that a sync wrote is put right even if it was changed here.
func (s *syncer) missing(want wanted) (missing []download) {
	for path, file := range want.files {
		if parent, _ := tree.Split(path); parent != "" && !want.dirs[parent] {
			continue
		}
		etag, err := s.etag(path)
		known, ours := s.state.Files[path]
		switch {
		case etag == file.ETag:
			continue
		case errors.Is(err, fs.ErrNotExist) || s.Overwrite:
		case !ours || err != nil:
			s.fail(path, errInTheWay)
			continue
		}
		d := download{path: path, node: file, replaces: err == nil || s.Overwrite}
		if etag == known.ETag {
			d.disposable = known.Stamp
		}
		missing = append(missing, d)
	}
	slices.SortFunc(missing, func(a, b download) int { return strings.Compare(a.path, b.path) })
	return missing
}
