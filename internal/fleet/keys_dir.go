package fleet

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

// What is read within a tick of the file system's clock after a change may change again without its time moving.
const (
	// coarseTick is the longest tick of any file system.
	coarseTick = 2 * time.Second
	// fineTick is well over the tick of one whose times have parts of a second.
	fineTick = 100 * time.Millisecond
)

// A reading records the modification time that a file or folder had when it was read.
type reading struct {
	modified time.Time
	// first is when that modification time was first seen. settled says that a tick of the file system's clock had passed
	// by this reading, so any later change gives another modification time.
	first   time.Time
	settled bool
}

// isCurrent reports whether a file that now has this modification time is surely as it was read.
func (r reading) isCurrent(modified time.Time) bool { return r.settled && r.modified.Equal(modified) }

// next describes a reading that is about to start. The fine tick is counted by our own clock, as a file server's may differ.
func (r reading) next(modified time.Time) reading {
	if r.first.IsZero() || !r.modified.Equal(modified) {
		r = reading{modified: modified, first: time.Now()}
	}
	r.settled = time.Since(modified) > coarseTick || modified.Nanosecond() != 0 && time.Since(r.first) > fineTick
	return r
}

// keyFolders reads keys from pki_dir. Each call looks at the folders' times, so no change is missed.
type keyFolders struct {
	// paths holds the folder of each of keyLists.
	paths    map[string]string
	hashType string
	// asCache says that the master reads the folders through its cache driver localfs_key.
	asCache bool

	mu     sync.Mutex
	ring   *keyring
	listed map[string]reading
	// files holds the names in each folder, as they were last listed.
	files map[string][]string

	fingerprintsMu sync.Mutex
	fingerprints   map[keyName]cachedFingerprint
}

func newKeyFolders(where location) *keyFolders {
	f := &keyFolders{
		paths: map[string]string{}, hashType: where.hashType, asCache: where.release.KeepsKeysInCache(),
		listed: map[string]reading{}, files: map[string][]string{}, fingerprints: map[keyName]cachedFingerprint{},
	}
	for _, list := range keyLists {
		f.paths[list] = filepath.Join(where.pkiDir, list)
	}
	f.paths[localList] = where.pkiDir
	return f
}

// forget drops the fingerprints, so that no change of a key rests on a file's time.
func (f *keyFolders) forget() {
	f.fingerprintsMu.Lock()
	defer f.fingerprintsMu.Unlock()
	clear(f.fingerprints)
}

func (f *keyFolders) keys(context.Context) (*keyring, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, list := range keyLists {
		if err := f.refresh(list); err != nil {
			return nil, api.Unavailable.Errorf("the master's keys cannot be read; "+
				"run saltgate as the master's user: %w", err)
		}
	}
	return f.ring, nil
}

func (f *keyFolders) refresh(list string) error {
	var modified time.Time
	if info, err := os.Stat(f.paths[list]); err == nil {
		modified = info.ModTime()
	} else if list == localList || !errors.Is(err, fs.ErrNotExist) { // Without pki_dir itself, nothing is known.
		return err
	}
	if f.listed[list].isCurrent(modified) {
		return nil
	}
	listing := f.listed[list].next(modified)
	names, err := f.list(list)
	if err != nil {
		return err
	}
	f.listed[list] = listing
	if known, has := f.files[list]; has && slices.Equal(known, names) {
		return nil
	}
	f.files[list] = names
	for _, each := range keyLists {
		f.ring = f.ring.with(each, f.inForce(each))
	}
	return nil
}

// overriddenBy holds, for a list, those that win under localfs_key when an id has a file in both.
var overriddenBy = map[string][]string{acceptedList: {pendingList, rejectedList}, pendingList: {rejectedList}}

// inForce gives the names in a list's folder that the master counts.
func (f *keyFolders) inForce(list string) []string {
	if !f.asCache {
		return f.files[list]
	}
	return slices.DeleteFunc(slices.Clone(f.files[list]), func(id string) bool {
		return slices.ContainsFunc(overriddenBy[list], func(other string) bool {
			_, found := slices.BinarySearch(f.files[other], id)
			return found
		})
	})
}

func (f *keyFolders) list(list string) (names []string, err error) {
	files, err := os.ReadDir(f.paths[list])
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names = make([]string, 0, len(files))
	for _, file := range files {
		isKey := !strings.HasPrefix(file.Name(), ".")
		if list == localList {
			isKey = slices.Contains([]string{".pub", ".pem"}, filepath.Ext(file.Name()))
		}
		if isKey && !file.IsDir() && (file.Type().IsRegular() || !f.asCache) {
			names = append(names, file.Name())
		}
	}
	return names, nil
}
