package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/api"
)

// maxLinks is the number of links that Linux follows in one path.
const maxLinks = 40

type kind uint8

const (
	other kind = iota // Missing, a pipe, a socket or a device.
	regular
	directory
)

type identity struct{ device, inode uint64 }

// stamp is what stat tells of a file. No program can set ctime, so a rewrite that keeps size and mtime still shows.
// A directory's stamp has only its identity, since its own reading follows the rest.
type stamp struct {
	identity
	kind               kind
	size, mtime, ctime int64
}

func stampOf(st *unix.Stat_t) stamp {
	id := identity{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev's type differs between systems.
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return stamp{identity: id, kind: regular, size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano()}
	case unix.S_IFDIR:
		return stamp{identity: id, kind: directory}
	}
	return stamp{}
}

// statOf follows links. Like Python's os.path, it takes any failure to mean that nothing is there.
func statOf(path string) stamp {
	var st unix.Stat_t
	err := unix.Stat(path, &st)
	for errors.Is(err, unix.EINTR) {
		err = unix.Stat(path, &st)
	}
	if err != nil {
		return stamp{}
	}
	return stampOf(&st)
}

// mayBeFolder reports whether a root should be read. A root that stat fails on counts as a folder,
// so that reading it puts a warning into the listing.
func mayBeFolder(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.ENAMETOOLONG)
	}
	return info.IsDir()
}

func (s stamp) cacheKey() (source, version string) {
	return strconv.FormatUint(s.device, 10) + ":" + strconv.FormatUint(s.inode, 10),
		strconv.FormatInt(s.size, 10) + ":" + strconv.FormatInt(s.mtime, 10) + ":" + strconv.FormatInt(s.ctime, 10)
}

// entry is a name in a directory, with the stamp of what it leads to.
type entry struct {
	stamp
	name string
	// link is a symlink's text.
	link string
}

// contents is what a directory holds, sorted by name.
type contents struct {
	entries []entry
	mtime   int64
	// problem says why it could not be read.
	problem string
}

func (c contents) equal(other contents) bool {
	return c.mtime == other.mtime && c.problem == other.problem && slices.Equal(c.entries, other.entries)
}

// readFolder fails only if this process is out of files or memory. It records any other failure as the problem.
func readFolder(path string) (c contents, _ error) {
	items, err := os.ReadDir(path)
	if err != nil {
		return contents{problem: cause(err)}, exhaustion(err)
	}
	if info, err := os.Stat(path); err == nil {
		c.mtime = info.ModTime().Unix()
	}
	c.entries = make([]entry, len(items))
	for i, item := range items {
		full := under(path, item.Name())
		c.entries[i] = entry{stamp: statOf(full), name: item.Name()}
		if item.Type()&os.ModeSymlink != 0 {
			c.entries[i].link, _ = os.Readlink(full) // If it is gone, a watch reports that.
		}
	}
	return c, nil
}

// exhaustion gives the error for a failure that is this process's own, and nil for any other. Salt still serves such a
// file, and leaving it out would tell clients that it was deleted.
func exhaustion(err error) error {
	if errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM) {
		return api.Unavailable.Errorf("saltgate cannot read the file roots now: %s", cause(err))
	}
	return nil
}

// cause is an error's text without the path on the host.
func cause(err error) string {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return err.Error()
}

// under is Python's os.path.join, which cleans nothing. Ignore patterns see its result.
func under(dir, name string) string {
	if strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// realPath is Python's os.path.realpath, which resolves a dangling link as far as it goes.
func realPath(path string) string {
	hops := 0
	var resolve func(path string) string
	resolve = func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
			return resolved
		}
		dir := resolve(filepath.Dir(path))
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		hops++
		if err != nil || hops > maxLinks {
			return path
		}
		return resolve(from(dir, target))
	}
	return resolve(filepath.Clean(path))
}

// from gives the path that a link's text names, seen from dir.
func from(dir, target string) string {
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(dir, target)
}

func inside(root, path string) bool {
	return strings.HasPrefix(under(realPath(path), ""), under(realPath(root), ""))
}
