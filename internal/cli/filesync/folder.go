package filesync

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/normalize"
)

// What a sync keeps for itself inside the folder.
const (
	ownDir      = ".saltgate-sync"
	stateFile   = ownDir + "/state"
	journalFile = ownDir + "/journal"
	partsDir    = ownDir + "/parts"
	editsDir    = ownDir + "/edits"
)

// state is what one sync leaves for the next.
type state struct {
	Listing *node
	// Files and Dirs are what syncs wrote, by path.
	Files map[string]written
	Dirs  map[string]bool
}

// written is a file as a sync left it. While its stamp is the same, so is its content.
type written struct {
	ETag  string
	Stamp stamp
}

type stamp struct{ Size, Mtime, Ctime int64 }

// journalEntry is a line of the journal, written before the change that it names. It has no ETag for a directory.
type journalEntry struct{ Path, ETag string }

// folder is the local side. Every change goes through root, which neither ".." nor a link can lead out of.
type folder struct {
	root    *os.Root
	journal *os.File

	lock  sync.Mutex
	state state
	dirty bool
}

func openFolder(dir string) (f *folder, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f = &folder{state: state{Files: map[string]written{}, Dirs: map[string]bool{}}}
	f.root, err = os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		_ = f.journal.Close() // It may never have been opened.
		return nil, errors.Join(err, f.root.Close())
	}
	return f, nil
}

func (f *folder) load() (err error) {
	if err := f.root.MkdirAll(partsDir, 0o700); err != nil {
		return err
	}
	f.journal, err = f.root.OpenFile(journalFile, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(f.journal.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return fmt.Errorf("another sync is using the folder: %w", err)
	}
	saved, err := f.root.Open(stateFile)
	if err == nil {
		err = errors.Join(gob.NewDecoder(saved).Decode(&f.state), saved.Close())
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is damaged (%w); delete it, and sync again with --overwrite", stateFile, err)
	}
	f.replay()
	return nil
}

// replay takes over what a sync wrote before it was killed.
func (f *folder) replay() {
	lines := bufio.NewScanner(f.journal)
	for lines.Scan() {
		var line journalEntry
		f.dirty = true
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			continue
		}
		if line.ETag == "" {
			f.state.Dirs[line.Path] = true
		} else if etag, _ := f.etag(line.Path); etag == line.ETag {
			f.record(line.Path, etag)
		}
	}
}

func (f *folder) appendToJournal(line journalEntry) error {
	text, err := json.Marshal(line)
	if err != nil {
		return err
	}
	// The line break comes first, to end a line that was cut off.
	_, err = f.journal.Write(append([]byte{'\n'}, text...))
	return err
}

// record notes that the file at path is a sync's, and has this ETag as it stands.
func (f *folder) record(path, etag string) {
	now, _ := f.stamp(path) // Without a stamp, the next sync reads the file.
	f.lock.Lock()
	defer f.lock.Unlock()
	f.state.Files[path] = written{ETag: etag, Stamp: now}
	f.dirty = true
}

var errNotRegular = errors.New("it is no regular file")

func (f *folder) stamp(path string) (stamp, error) {
	var st unix.Stat_t
	if err := unix.Lstat(filepath.Join(f.root.Name(), path), &st); err != nil {
		return stamp{}, err
	}
	if st.Mode&unix.S_IFMT != unix.S_IFREG {
		return stamp{}, errNotRegular
	}
	return stamp{Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano()}, nil
}

// etag gives the ETag of the file at path. It reads the file only if it is not as a sync left it.
func (f *folder) etag(path string) (string, error) {
	now, err := f.stamp(path)
	if err != nil {
		return "", err
	}
	known, ours := f.state.Files[path]
	if ours && known.Stamp == now {
		return known.ETag, nil
	}
	file, err := f.root.Open(path)
	if err != nil {
		return "", err
	}
	etag, _, err := normalize.FileETag(file)
	if ours && etag == known.ETag {
		f.record(path, etag)
	}
	return etag, errors.Join(err, file.Close())
}

// close saves the state. Partial downloads are kept for the next sync, unless this one was complete.
func (f *folder) close(complete bool) (err error) {
	if f.dirty {
		err = f.save()
	}
	if complete {
		err = errors.Join(err, f.root.RemoveAll(partsDir))
	}
	return errors.Join(err, f.journal.Close(), f.root.Close())
}

func (f *folder) save() error {
	const draft = stateFile + ".new"
	file, err := f.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	err = gob.NewEncoder(file).Encode(f.state)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := f.root.Rename(draft, stateFile); err != nil {
		return err
	}
	return f.journal.Truncate(0)
}

// withoutPaths takes the paths out of an error of the file system:
// they come from the server, and would be printed unquoted.
func withoutPaths(err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	if cause, ok := errors.AsType[*os.LinkError](err); ok {
		return cause.Err
	}
	return err
}
