package fleet

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/saltgate/saltgate/normalize/value"
)

const (
	dataFile = "data.p"
	// maxDataSize is the largest file of grains and pillar that is read.
	maxDataSize = 64 << 20
)

// dataFolder reads the localfs minion data cache, which has a folder for each minion.
type dataFolder struct {
	dir string
	log *slog.Logger
}

func (d dataFolder) stat(id string) version {
	if info, err := os.Stat(filepath.Join(d.dir, id, dataFile)); err == nil {
		return version{cachedAt: info.ModTime().UnixNano(), size: info.Size(), listed: true}
	}
	_, err := os.Stat(filepath.Join(d.dir, id))
	return version{listed: !errors.Is(err, fs.ErrNotExist)}
}

func (d dataFolder) changed(id string, known version) bool { return d.stat(id) != known }

func (d dataFolder) load(ctx context.Context, ids []string, keep func(entry)) error {
	for _, id := range ids {
		keep(d.entry(id))
	}
	return ctx.Err()
}

func (d dataFolder) entry(id string) (e entry) {
	e.ID, e.version = id, d.stat(id)
	if e.Cached = e.listed; !e.listed {
		return e
	}
	data, err := d.read(id, e.size)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.log.Warn("a minion's cached data cannot be read, so targets on it are undetermined", "minion", id, "error", err)
	}
	if grains := data.Map("grains"); grains != nil {
		e.Grains = grains
	}
	if pillar := data.Map("pillar"); pillar != nil {
		e.Pillar = pillar
	}
	return e
}

func (d dataFolder) read(id string, size int64) (*value.Map, error) {
	if size > maxDataSize {
		return nil, errors.New("it is larger than 64 MiB")
	}
	packed, err := os.ReadFile(filepath.Join(d.dir, id, dataFile))
	if err != nil {
		return nil, err
	}
	decoded, err := value.Unpack(packed)
	data, isMap := decoded.(*value.Map)
	if err != nil || !isMap {
		return nil, errors.New("it is not a msgpack map") // The decoder's own error may quote pillar data.
	}
	return data, nil
}
