package tree

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/saltgate/saltgate/normalize"
)

// MaxInMemory is the size up to which Capture keeps content in memory.
const MaxInMemory = 1 << 20

// Request asks a backend for one file.
type Request struct {
	Env, Path string
	// Root, if set, is the only one of the environment's file roots to look in.
	Root *int
}

// Source is a file that a backend serves, as it was when it was found.
type Source struct {
	Meta
	// Open gives the content as it is by then, which may be newer.
	Open func(ctx context.Context) (*Content, error)
}

// Content is an open file. What it yields has the ETag in Meta; a read fails rather than yield anything else.
type Content struct {
	Meta
	io.ReadSeeker
	// File, if set, is closed with it.
	File *os.File
}

// Close releases the content.
func (c *Content) Close() error {
	if c.File == nil {
		return nil
	}
	return c.File.Close()
}

// Capture copies r to memory or, if it is large, to a temporary file without a name, and sets the ETag and the size
// in meta from the very bytes that it copied.
func Capture(r io.Reader, meta Meta) (content *Content, err error) {
	head, err := io.ReadAll(io.LimitReader(r, MaxInMemory+1))
	if err != nil {
		return nil, err
	}
	if len(head) <= MaxInMemory {
		meta.ETag, meta.Size, err = normalize.FileETag(bytes.NewReader(head))
		return &Content{Meta: meta, ReadSeeker: bytes.NewReader(head)}, err
	}
	file, err := os.CreateTemp("", "saltgate-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	meta.ETag, meta.Size, err = normalize.FileETag(io.TeeReader(io.MultiReader(bytes.NewReader(head), r), file))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Content{Meta: meta, ReadSeeker: io.NewSectionReader(file, 0, meta.Size), File: file}, nil
}
