package viasalt

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
)

const (
	// keyPrefix also keeps Salt from reading a key's digits as a number.
	keyPrefix  = "x25519:"
	secretSize = 32
)

// download reads a file through the extension, one runner call for each piece.
func (b *Backend) download(ctx context.Context, req tree.Request, listed tree.Meta) (*tree.Content, error) {
	pieces := &pieces{fetch: func(offset int64) ([]byte, int64, error) { return b.piece(ctx, req, offset) }}
	content, err := tree.Capture(pieces, listed)
	if err != nil || content.ETag == listed.ETag || pieces.count == 1 {
		return content, err
	}
	// The pieces may be of two versions, unless the master lists the whole by now.
	now, err := b.Find(ctx, req)
	if err != nil || now.ETag != content.ETag {
		return nil, errors.Join(api.Unavailable.Errorf("%q changed while it was read; try again", req.Path), content.Close())
	}
	return content, nil
}

func (b *Backend) piece(ctx context.Context, req tree.Request, offset int64) (data []byte, size int64, err error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, 0, err
	}
	reply, err := b.extension(ctx, "saltgate.read", "saltenv", req.Env, "path", req.Path, "offset", offset,
		"recipient", keyPrefix+hex.EncodeToString(key.PublicKey().Bytes()))
	if errors.Is(err, errNoExtension) {
		return nil, 0, api.Unsupported.Errorf("%w: %s", err, advice)
	} else if err != nil {
		return nil, 0, err
	}
	if reply.Get("content") == nil {
		return nil, 0, tree.ErrNotServed
	}
	size, _ = reply.Get("size").(int64)
	data, err = unseal(key, reply.Text("sender"), reply.Text("content"))
	if err != nil {
		return nil, 0, api.MasterError.Errorf("the extension's answer for %q cannot be read (%w); "+
			"install the extension again, or raise max_event_size", req.Path, err)
	}
	return data, size, nil
}

// unseal opens a piece. It comes encrypted because a runner's answer goes on the bus and into the job cache, whose
// readers may have no right to files. Both keys serve one piece only, so the nonce can be zero.
func unseal(own *ecdh.PrivateKey, sender, data string) ([]byte, error) {
	raw, err := hex.DecodeString(strings.TrimPrefix(sender, keyPrefix))
	if err != nil {
		return nil, err
	}
	peer, err := ecdh.X25519().NewPublicKey(raw)
	if err != nil {
		return nil, err
	}
	sealed, err := base64.StdEncoding.DecodeString(data)
	if err != nil {
		return nil, err
	}
	shared, err := own.ECDH(peer)
	if err != nil {
		return nil, err
	}
	secret, err := hkdf.Key(sha256.New, shared, nil, "saltgate.read", secretSize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	return gcm.Open(nil, make([]byte, gcm.NonceSize()), sealed, nil)
}

// pieces reads what fetch gives at one offset after another.
type pieces struct {
	fetch  func(offset int64) (data []byte, size int64, err error)
	rest   []byte
	offset int64
	count  int
	last   bool
}

func (p *pieces) Read(into []byte) (int, error) {
	if len(p.rest) == 0 && !p.last {
		data, size, err := p.fetch(p.offset)
		if err != nil {
			return 0, err
		}
		p.offset += int64(len(data))
		p.rest = data
		p.count++
		p.last = p.offset >= size || len(data) == 0
	}
	if len(p.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(into, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}
