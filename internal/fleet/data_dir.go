package fleet

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	dataFile = "data.p"
	// maxDataSize is the largest file of grains and pillar that is read.
	maxDataSize = 64 << 20
)

var errTooLarge = errors.New("it is larger than 64 MiB")

// dataFolder reads the localfs minion data cache of the releases that have a folder for each minion.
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
		e.data = e.read(filepath.Join(d.dir, id, dataFile), &buffer)
		keep(e)
	}
	return ctx.Err()
}

func (d dataFolder) roots() []string { return []string{d.dir} }

func (d dataFolder) minionFolders() (paths []string) {
	minions, _ := os.ReadDir(d.dir) // What cannot be listed is left to the sweep.
	for _, minion := range minions {
		paths = append(paths, filepath.Join(d.dir, minion.Name()))
	}
	return paths
}

func (d dataFolder) owner(path string) (id string, isFolder bool) {
	inside, _ := strings.CutPrefix(path, d.dir+string(filepath.Separator))
	id, file, _ := strings.Cut(inside, string(filepath.Separator))
	if file != "" && file != dataFile {
		return "", false
	}
	return id, file == ""
}

// read gives the content of one of the entry's files, or nil if there is none. It records a failure in the entry.
func (e *entry) read(path string, buffer *bytes.Buffer) []byte {
	err := readCacheFile(path, buffer)
	if err == nil {
		return buffer.Bytes()
	}
	if !errors.Is(err, fs.ErrNotExist) {
		e.err = err
		e.unread = e.unread || !errors.Is(err, errTooLarge)
	}
	return nil
}

func readCacheFile(path string, into *bytes.Buffer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > maxDataSize {
		return errTooLarge
	}
	into.Reset()
	_, err = into.ReadFrom(io.LimitReader(file, maxDataSize))
	return err
}
