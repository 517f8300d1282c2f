package summary

import (
	"crypto/cipher"
	"fmt"

	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize"
)

// sealedMark starts an encrypted body. It is the one byte that msgpack never uses.
const sealedMark = 0xc1

// Bodies makes and reads the bodies of returns. It encrypts secret results, so that the database alone gives none away.
type Bodies struct{ cipher cipher.AEAD }

// NewBodies takes its key from the database's secret.
func NewBodies(secret store.Secret) (Bodies, error) {
	aead, err := secret.Cipher("secret results")
	return Bodies{aead}, err
}

// Pack gives the body of one of a job's returns.
func (b Bodies) Pack(job *Job, ret normalize.Return) []byte {
	if !job.KeepsSecrets() {
		return ret.Pack()
	}
	return b.cipher.Seal([]byte{sealedMark}, nil, ret.Pack(), nil)
}

// Unpack reads the body of a return's row.
func (b Bodies) Unpack(row index.Return) (ret normalize.Return, err error) {
	body := row.Body
	if len(body) > 0 && body[0] == sealedMark {
		body, err = b.cipher.Open(nil, nil, body[1:], nil)
		if err != nil {
			return ret, fmt.Errorf("decrypting a secret result: %w", err)
		}
	}
	ret, err = normalize.UnpackReturn(body)
	if ret.Minion == "" { // A return whose value was dropped does not name its minion.
		ret.Minion = row.Minion
	}
	ret.Unconfirmed = row.Unconfirmed
	return ret, err
}

// Stripped gives the body and the result that take the place of a return whose value is dropped.
func Stripped() (body []byte, result int64) {
	lost := normalize.Return{Lost: true}
	return lost.Pack(), new(Job).Digest(lost, 0).Result
}
