package fleet

import (
	"bytes"
	"context"
	"crypto"
	_ "crypto/md5" // The master's hash_type may be any of these.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// maxFingerprints bounds the fingerprints that are kept. It is more than the largest page.
const maxFingerprints = 2048

var hashes = map[string]crypto.Hash{
	"md5": crypto.MD5, "sha1": crypto.SHA1, "sha224": crypto.SHA224,
	"sha256": crypto.SHA256, "sha384": crypto.SHA384, "sha512": crypto.SHA512,
}

// A cachedFingerprint is the fingerprint of a key file as it was found.
type cachedFingerprint struct {
	reading
	file        os.FileInfo
	fingerprint *string
}

func (f *keyFolders) fingerprint(_ context.Context, keys []api.Key) error {
	for i, key := range keys {
		keys[i].Fingerprint = f.fingerprintOf(nameOf(key))
	}
	return nil
}

// fingerprintOf looks at the file each time, as one that is written in place leaves its folder's time alone.
func (f *keyFolders) fingerprintOf(key keyName) *string {
	path := f.paths[key.list] + string(filepath.Separator) + key.name
	hash, known := hashes[f.hashType]
	file, err := os.Stat(path)
	if err != nil || !known {
		return nil
	}
	f.fingerprintsMu.Lock()
	defer f.fingerprintsMu.Unlock()
	kept := f.fingerprints[key]
	if kept.isCurrent(file.ModTime()) && os.SameFile(kept.file, file) && kept.file.Size() == file.Size() {
		return kept.fingerprint
	}
	read := kept.next(file.ModTime())
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	if len(f.fingerprints) >= maxFingerprints {
		clear(f.fingerprints)
	}
	f.fingerprints[key] = cachedFingerprint{read, file, new(pemFingerprint(pem, hash))}
	return f.fingerprints[key].fingerprint
}

// pemFingerprint hashes, as Salt does, the text between a PEM file's first and last lines.
func pemFingerprint(pem []byte, hash crypto.Hash) string {
	isBlank := func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(pem)), isBlank)
	sum := hash.New()
	for i := 1; i < len(lines)-1; i++ {
		sum.Write(bytes.ReplaceAll(lines[i], []byte("\r\n"), []byte("\n")))
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", sum.Sum(nil)), " ", ":")
}
