package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const secretBytes = 32

// Secret gives the data folder's random key, and makes it on first use. It lies beside the database
// and not in it, so that a copy of the database alone opens no login.
func (db *DB) Secret() ([]byte, error) {
	path := filepath.Join(db.lock.Name(), "secret.key")
	secret, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		secret = make([]byte, secretBytes)
		rand.Read(secret)
		return secret, renameio.WriteFile(path, secret, 0o600)
	}
	if err == nil && len(secret) != secretBytes {
		err = fmt.Errorf("%s is damaged; delete it to have a new one made, which ends every login", path)
	}
	return secret, err
}
