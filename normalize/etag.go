package normalize

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
)

// Child is one entry of a directory, as far as the directory's ETag depends on it.
type Child struct {
	Name string
	Dir  bool
	// ETag is empty for a file that Salt lists and cannot serve, such as a dangling link.
	ETag string
}

// FileETag returns the ETag of the content that r holds, its SHA-256 in lower-case hex, and the content's size.
func FileETag(r io.Reader) (etag string, size int64, err error) {
	sum := sha256.New()
	size, err = io.Copy(sum, r)
	if err != nil {
		return "", 0, err
	}
	return hex.EncodeToString(sum.Sum(nil)), size, nil
}

// DirETag returns the ETag of a directory: the SHA-256, in lower-case hex, of one record for each child,
//
//	TYPE " " ETAG " " NAME "\x00"
//
// TYPE is "d" or "f". ETAG is the child's, or "-" for a file that is listed and not served. NAME is the last part of
// the child's path, in UTF-8. Records are in the order of the names' bytes, and a name that is both a directory and a
// file has two, the directory's first. DirETag sorts children into that order.
func DirETag(children []Child) string {
	slices.SortFunc(children, func(a, b Child) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.kind(), b.kind()))
	})
	sum := sha256.New()
	var record []byte
	for _, child := range children {
		record = append(record[:0], child.kind(), ' ')
		record = append(record, cmp.Or(child.ETag, "-")...)
		record = append(record, ' ')
		record = append(record, child.Name...)
		record = append(record, 0)
		sum.Write(record)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (c Child) kind() byte {
	if c.Dir {
		return 'd'
	}
	return 'f'
}
