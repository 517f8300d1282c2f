package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const secretBytes = 32

// Secret is what signing and sealing keys are derived from.
type Secret []byte

// Key gives the key for one use.
func (s Secret) Key(use string) ([]byte, error) {
	return hkdf.Key(sha256.New, s, nil, use, secretBytes)
}

// Cipher seals records of one kind before they are stored. It chooses each nonce itself.
func (s Secret) Cipher(use string) (cipher.AEAD, error) {
	key, err := s.Key(use)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Secret gives the data folder's random key, and makes it on first use. It lies beside the database
// and not in it, so that a copy of the database alone opens no login.
func (db *DB) Secret() (Secret, error) {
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
