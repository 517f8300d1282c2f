package fleet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	dataFile = "data.p"
	// maxDataSize is the largest file of grains and pillar that is read.
	maxDataSize = 64 << 20
)

// dataFolder reads the localfs minion data cache, which has a folder for each minion.
type dataFolder struct{ dir string }

func (d dataFolder) stat(id string) version {
	if info, err := os.Stat(filepath.Join(d.dir, id, dataFile)); err == nil {
		return version{cachedAt: info.ModTime().UnixNano(), size: info.Size(), listed: true}
	}
	_, err := os.Stat(filepath.Join(d.dir, id))
	return version{listed: !errors.Is(err, fs.ErrNotExist)}
}

func (d dataFolder) changed(id string, known version) bool { return d.stat(id) != known }

func (d dataFolder) load(ctx context.Context, ids []string, keep func(entry)) error {
	var buffer bytes.Buffer
	for _, id := range ids {
		e := entry{id: id, version: d.stat(id)}
		if e.size > maxDataSize {
			e.err = errors.New("it is larger than 64 MiB")
		} else if err := d.read(id, &buffer); err == nil {
			e.data = buffer.Bytes()
		} else if !errors.Is(err, fs.ErrNotExist) {
			e.err, e.unread = err, true
		}
		keep(e)
	}
	return ctx.Err()
}

func (d dataFolder) read(id string, into *bytes.Buffer) error {
	file, err := os.Open(filepath.Join(d.dir, id, dataFile))
	if err != nil {
		return err
	}
	defer file.Close()
	into.Reset()
	_, err = into.ReadFrom(io.LimitReader(file, maxDataSize))
	return err
}
