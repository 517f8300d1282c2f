package store

import (
	"bytes"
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
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	secretName  = "secret.key"
	secretBytes = 32
)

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

// folderSecret gives the data folder's random key, and makes it on first use.
func folderSecret(dir string) (Secret, error) {
	secret, err := keptSecret(dir)
	if errors.Is(err, fs.ErrNotExist) {
		secret = make([]byte, secretBytes)
		rand.Read(secret)
		return secret, renameio.WriteFile(filepath.Join(dir, secretName), secret, 0o600)
	}
	return secret, err
}

func keptSecret(dir string) (Secret, error) {
	path := filepath.Join(dir, secretName)
	secret, err := os.ReadFile(path)
	if err == nil && len(secret) != secretBytes {
		err = fmt.Errorf("%s is damaged; delete it to have a new one made, which ends every login", path)
	}
	return secret, err
}

// ReadSecret reads a copy of a data folder's key, or a line of text that somebody has made up.
func ReadSecret(path string) (Secret, error) {
	secret, err := os.ReadFile(path)
	if err != nil || len(secret) == secretBytes {
		return secret, err
	}
	secret, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), secret)
	secret = bytes.TrimSpace(secret)
	if err != nil || len(secret) < secretBytes || bytes.ContainsAny(secret, "\r\n") {
		return nil, fmt.Errorf("%s must be a copy of a data folder's %s, or one line of at least %d random characters",
			path, secretName, secretBytes)
	}
	return secret, nil
}
