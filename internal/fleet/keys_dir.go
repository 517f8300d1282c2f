package fleet

import (
	"bytes"
	"context"
	"crypto"
	_ "crypto/md5"  //nolint:gosec // The master's hash_type decides.
	_ "crypto/sha1" //nolint:gosec // The master's hash_type decides.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

// clockGrain is the coarsest clock of a file system. A folder that is read sooner than this
// after its last change may change again without its time moving.
const clockGrain = 2 * time.Second

// keyFolders reads keys from pki_dir. Each call looks at the folders' times, so no change is missed.
type keyFolders struct {
	dir, hashType string

	mu   sync.Mutex
	ring *keyring
	// settled holds each folder's time, once a listing that late is known to be complete.
	settled map[string]time.Time
}

func (f *keyFolders) forget() {}

func (f *keyFolders) folder(list string) string {
	if list == localList {
		return f.dir
	}
	return filepath.Join(f.dir, list)
}

func (f *keyFolders) keys(context.Context) (*keyring, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, list := range keyLists {
		if err := f.refresh(list); err != nil {
			return nil, api.Unavailable.Errorf("the master's keys cannot be read; run saltgate as the master's user: %w", err)
		}
	}
	return f.ring, nil
}

func (f *keyFolders) refresh(list string) error {
	var modified time.Time
	if info, err := os.Stat(f.folder(list)); err == nil {
		modified = info.ModTime()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if known, ok := f.settled[list]; ok && known.Equal(modified) {
		return nil
	}
	complete := time.Since(modified) > clockGrain
	names, err := f.list(list)
	if err != nil {
		return err
	}
	lists := map[string][]string{}
	if f.ring != nil {
		lists = maps.Clone(f.ring.lists)
	}
	lists[list] = names
	f.ring = f.ring.withLists(lists)
	if delete(f.settled, list); complete {
		f.settled[list] = modified
	}
	return nil
}

func (f *keyFolders) list(list string) (names []string, err error) {
	files, err := os.ReadDir(f.folder(list))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		isKey := !strings.HasPrefix(file.Name(), ".")
		if list == localList {
			isKey = slices.Contains([]string{".pub", ".pem"}, filepath.Ext(file.Name()))
		}
		if isKey && !file.IsDir() {
			names = append(names, file.Name())
		}
	}
	return names, nil
}

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224,
	"sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
}

func (f *keyFolders) fingerprint(_ context.Context, keys []api.Key) error {
	for i, key := range keys {
		keys[i].Fingerprint = f.fingerprintOf(listOfStatus[key.Status], key.ID)
	}
	return nil
}

func (f *keyFolders) fingerprintOf(list, name string) *string {
	hash, known := hashes[f.hashType]
	pem, err := os.ReadFile(filepath.Join(f.folder(list), name))
	if err != nil || !known {
		return nil
	}
	return new(pemFingerprint(pem, hash))
}

// pemFingerprint hashes, as Salt does, the text between a PEM file's first and last lines.
func pemFingerprint(pem []byte, hash crypto.Hash) string {
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(pem)), func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 })
	sum := hash.New()
	for i := 1; i < len(lines)-1; i++ {
		sum.Write(bytes.ReplaceAll(lines[i], []byte("\r\n"), []byte("\n")))
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", sum.Sum(nil)), " ", ":")
}
