package fleet

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

const (
	grainsBank = "grains"
	pillarBank = "pillar"
	// bankSuffix follows a key in the name of its file.
	bankSuffix = ".p"
)

// dataBanks reads the localfs minion data cache of the releases that have a folder for grains and one for pillar.
// It reads what the master matches targets against, and so neither pillar.cache_driver nor the keys ID:PILLARENV.
type dataBanks struct{ dir string }

func (d dataBanks) path(bank, key string) string { return filepath.Join(d.dir, bank, key+bankSuffix) }

func (d dataBanks) stat(id string) version {
	grains, err := os.Stat(d.path(grainsBank, id))
	if err != nil {
		return version{listed: !errors.Is(err, fs.ErrNotExist)}
	}
	v := version{cachedAt: grains.ModTime().UnixNano(), size: grains.Size(), listed: true}
	if pillar, err := os.Stat(d.path(pillarBank, id)); err == nil {
		v.pillarAt = pillar.ModTime().UnixNano()
		v.size += pillar.Size()
	}
	return v
}

func (d dataBanks) changed(id string, known version) bool {
	if known.expires != 0 && known.expires <= time.Now().Unix() {
		return true
	}
	known.expires = 0
	return d.stat(id) != known
}

func (d dataBanks) load(ctx context.Context, ids []string, keep func(entry)) error {
	var grains, pillar bytes.Buffer
	for _, id := range ids {
		e := entry{id: id, version: d.stat(id)}
		if e.listed { // The master looks at no pillar of a minion that has no grains.
			e.grains = e.unwrap(e.read(d.path(grainsBank, id), &grains))
			e.pillar = e.unwrap(e.read(d.path(pillarBank, id), &pillar))
		}
		keep(e)
	}
	return ctx.Err()
}

// unwrap takes a value out of the {data, _expires} in which the cache stores one that expires.
// It gives nil if the value has expired.
func (e *entry) unwrap(packed []byte) []byte {
	const mapOfTwo = 0x82
	if len(packed) == 0 || packed[0] != mapOfTwo {
		return packed
	}
	unpacked, _ := value.Unpack(packed) // Bad data is reported when it is packed.
	wrapper, _ := unpacked.(*value.Map)
	seconds, isNumber := value.Number(wrapper.Get("_expires"))
	if !isNumber || !wrapper.Has("data") {
		return packed
	}
	expires := int64(seconds)
	if expires <= time.Now().Unix() {
		return nil
	}
	if e.expires == 0 || expires < e.expires {
		e.expires = expires
	}
	return value.Pack(wrapper.Get("data"))
}

func (d dataBanks) roots() []string {
	return []string{filepath.Join(d.dir, grainsBank), filepath.Join(d.dir, pillarBank)}
}

func (dataBanks) minionFolders() []string { return nil }

func (dataBanks) owner(path string) (string, bool) { //nolint:unparam // No minion has a folder here.
	id, isKey := strings.CutSuffix(filepath.Base(path), bankSuffix)
	if !isKey {
		return "", false
	}
	return id, false
}
