package index

import (
	"bytes"
	"database/sql"

	"github.com/klauspost/compress/s2"
)

// compressFrom is the size from which a return is compressed. A state run shrinks to a fraction, in less time than
// it would take to write it whole.
const compressFrom = 1024

// storedBody gives the columns of a return's body.
func (r Return) storedBody() (body any, size sql.NullInt64) {
	switch {
	case r.Body == nil:
		return nil, size
	case len(r.Body) < compressFrom:
		return r.Body, size
	}
	return s2.Encode(nil, r.Body), sql.NullInt64{Int64: int64(len(r.Body)), Valid: true}
}

// bodyColumn scans a body straight from the driver's buffer, which spares a copy of what may be many megabytes.
type bodyColumn struct {
	// size is null unless the body is compressed. It must be scanned before the body.
	size     sql.NullInt64
	expanded []byte
}

// Scan implements sql.Scanner.
func (c *bodyColumn) Scan(column any) error {
	stored, _ := column.([]byte)
	if stored != nil && c.size.Valid {
		c.expanded = expand(stored, int(c.size.Int64))
	} else {
		c.expanded = bytes.Clone(stored)
	}
	return nil
}

// expand undoes the compression. A damaged body comes out empty.
func expand(block []byte, size int) []byte {
	if claimed, err := s2.DecodedLen(block); err == nil && claimed == size {
		if body, err := s2.Decode(nil, block); err == nil {
			return body
		}
	}
	return []byte{}
}
