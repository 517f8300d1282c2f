package jobcache

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

// Files in a job's folder.
const (
	loadFile  = ".load.p"
	wavesFile = ".batch.p"
)

var hashTypes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
	"sha384": sha512.New384, "sha512": sha512.New,
}

// hashedFolders names the folder that Salt gives a job, by the hash of its jid.
type hashedFolders struct {
	root    string
	newHash func() hash.Hash
}

func newHashedFolders(m *config.Master) (hashedFolders, error) {
	newHash, ok := hashTypes[m.Opts.Text("hash_type")]
	if !ok {
		return hashedFolders{}, indirectError("hash_type is " + value.Str(m.Opts.Get("hash_type")))
	}
	return hashedFolders{root: filepath.Join(m.CacheDir, "jobs"), newHash: newHash}, nil
}

// folder is relative to root.
func (f hashedFolders) folder(jid string) string {
	h := f.newHash()
	h.Write([]byte(jid))
	sum := hex.EncodeToString(h.Sum(nil))
	return filepath.Join(sum[:2], sum[2:])
}

func (f hashedFolders) jobFolder(jid string) string { return filepath.Join(f.root, f.folder(jid)) }
