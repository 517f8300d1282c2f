package disk

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// clockTick is more than the step of the clock that the kernel stamps files with.
	clockTick = 20 * time.Millisecond
	// attempts is how often a large file that is being written is tried before its reader is turned away.
	attempts = 3
)

var errChanged = errors.New("the file changed while it was read")

// openFile is a regular file with its stamp. A read fails once the file has been written to.
type openFile struct {
	*os.File
	stamp
	ctx context.Context //nolint:containedctx // Hashing a large file must end with the request.
}

func open(ctx context.Context, path string) (*openFile, error) {
	// Without O_NONBLOCK, a pipe that has just taken the file's place would hang the open.
	const flags = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
	file, err := os.OpenFile(path, flags, 0) //nolint:gosec // The rules have confined it.
	if errors.Is(err, os.ErrNotExist) {
		return nil, tree.ErrNotServed
	}
	if exhausted := exhaustion(err); exhausted != nil {
		return nil, exhausted
	}
	if err != nil {
		return nil, err
	}
	f := &openFile{File: file, ctx: ctx}
	f.stamp, _ = f.stat()
	if f.kind != regular {
		return nil, errors.Join(tree.ErrNotServed, file.Close())
	}
	return f, nil
}

func (f *openFile) stat() (now stamp, unlinked bool) {
	var st unix.Stat_t
	if unix.Fstat(int(f.Fd()), &st) != nil {
		return stamp{}, false
	}
	return stampOf(&st), st.Nlink == 0
}

// ReadAt checks after the read, because a write moves the stamp before it moves the data.
func (f *openFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	now, unlinked := f.stat()
	if unlinked {
		now.ctime = f.ctime // Being replaced by a rename leaves the content as it was.
	}
	if now != f.stamp {
		return 0, errChanged
	}
	if f.ctx.Err() != nil {
		return 0, f.ctx.Err()
	}
	return n, err
}

// settle waits until a further write would give the file another ctime than it has.
func (s stamp) settle() {
	tick := clockTick
	if s.ctime%int64(time.Second) == 0 {
		tick += time.Second // The file system keeps whole seconds.
	}
	if wait := time.Until(time.Unix(0, s.ctime).Add(tick)); wait <= tick {
		time.Sleep(wait)
	}
}

func (d *Disk) knownSum(ctx context.Context, of stamp) (hashes.Sum, bool) {
	source, version := of.cacheKey()
	return d.hashes.Get(ctx, source, version)
}

// hash reads a file, and records its sum.
func (d *Disk) hash(f *openFile) (sum hashes.Sum, err error) {
	f.settle()
	// The extra byte makes even an empty file check its stamp. io.Copy sizes its buffer by a LimitedReader.
	sum.ETag, sum.Size, err = normalize.FileETag(io.LimitReader(io.NewSectionReader(f, 0, f.size+1), f.size+1))
	if err == nil {
		source, version := f.cacheKey()
		d.hashes.Put(source, version, sum)
	}
	return sum, err
}

func (s stamp) meta(backend string, sum hashes.Sum) tree.Meta {
	return tree.Meta{
		State: tree.Served, ETag: sum.ETag, Size: sum.Size, Time: time.Unix(0, s.mtime).Unix(), Backend: backend,
	}
}

// describe gives the ETag of the regular file at path, which was seen with this stamp.
func (d *Disk) describe(ctx context.Context, backend, path string, seen stamp) (tree.Meta, error) {
	if sum, ok := d.knownSum(ctx, seen); ok {
		return seen.meta(backend, sum), nil
	}
	f, err := open(ctx, path)
	if err != nil {
		return tree.Meta{}, err
	}
	defer f.Close()
	sum, err := d.hash(f)
	if errors.Is(err, errChanged) {
		// It is being written. What it holds now is what Salt would serve now, and a watch reports the rest.
		now, _ := f.stat()
		sum.ETag, sum.Size, err = normalize.FileETag(io.NewSectionReader(f.File, 0, now.size))
	}
	return f.meta(backend, sum), err
}

// content opens the file at path. A small one is copied; a large one is streamed, and guarded by its stamp.
func (d *Disk) content(ctx context.Context, backend, path string) (*tree.Content, error) {
	for range attempts {
		f, err := open(ctx, path)
		if err != nil {
			return nil, err
		}
		if f.size <= tree.MaxInMemory {
			defer f.Close()
			return tree.Capture(f.File, f.meta(backend, hashes.Sum{}))
		}
		sum, known := d.knownSum(ctx, f.stamp)
		if !known {
			sum, err = d.hash(f)
		}
		if err == nil {
			data := io.NewSectionReader(f, 0, sum.Size)
			return &tree.Content{Meta: f.meta(backend, sum), ReadSeeker: data, File: f.File}, nil
		}
		err = errors.Join(err, f.Close())
		if !errors.Is(err, errChanged) {
			return nil, err
		}
	}
	return nil, api.Unavailable.Errorf("the file is being written; try again")
}

// find looks a file up by the rules of one folder, on the disk as it is now.
func (d *Disk) find(ctx context.Context, r rules, rel string) (*tree.Source, error) {
	path := under(r.path, rel)
	seen := statOf(path)
	if seen.kind != regular || !r.serves(rel) || r.confined && !inside(r.path, path) {
		return nil, tree.ErrNotServed
	}
	meta, err := d.describe(ctx, r.backend, path, seen)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
		return nil, api.NotFound.Errorf("saltgate cannot read %q: %s", tree.Join(r.prefix, rel), cause(err))
	} else if err != nil {
		return nil, err
	}
	return &tree.Source{Meta: meta, Open: func(ctx context.Context) (*tree.Content, error) {
		return d.content(ctx, r.backend, path)
	}}, nil
}
