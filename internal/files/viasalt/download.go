package viasalt

import (
	"context"
	"encoding/base64"
	"errors"
	"io"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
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
	reply, err := b.extension(ctx, "saltgate.read", "saltenv", req.Env, "path", req.Path, "offset", offset)
	if errors.Is(err, errNoExtension) {
		return nil, 0, api.Unsupported.Errorf("%w: %s", err, advice)
	} else if err != nil {
		return nil, 0, err
	}
	if reply.Get("data") == nil {
		return nil, 0, tree.ErrNotServed
	}
	size, _ = reply.Get("size").(int64)
	if data, err = base64.StdEncoding.DecodeString(reply.Text("data")); err != nil {
		return nil, 0, api.MasterError.Errorf("the master trimmed the content of %q; raise its max_event_size", req.Path)
	}
	return data, size, nil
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
		p.rest, p.count, p.last = data, p.count+1, p.offset >= size || len(data) == 0
	}
	if len(p.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(into, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}
