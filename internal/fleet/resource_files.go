package fleet

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	resourceGrainsBank = "resource_grains"
	// A read that falls into a compaction, in which the master replaces one file after another, finds damaged records.
	// It is tried so many times, with this pause between.
	registryAttempts = 3
	registryPause    = 20 * time.Millisecond
)

// modifiedAt gives the time of a file's last change, which is zero if there is no such file.
func modifiedAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// registryFiles reads the registry from the master's cachedir, where it is whatever the cache driver.
// Each read looks at the files' times, so no change is missed.
type registryFiles struct {
	files         registry.Files
	log           *slog.Logger
	index, roster reading
	entries       []registry.Entry
}

func (*registryFiles) invalidate(registryChanges) {}

func (r *registryFiles) read(context.Context, *keyring) ([]registry.Entry, bool, error) {
	indexAt, rosterAt := modifiedAt(r.files.Index()), modifiedAt(r.files.Roster())
	if r.index.isCurrent(indexAt) && r.roster.isCurrent(rosterAt) {
		return r.entries, false, nil
	}
	index, roster := r.index.next(indexAt), r.roster.next(rosterAt)
	entries, damaged, err := r.files.Read()
	for attempt := 1; damaged > 0 && attempt < registryAttempts; attempt++ {
		time.Sleep(registryPause)
		entries, damaged, err = r.files.Read()
	}
	if err != nil {
		return nil, false, api.Unavailable.Errorf("the master's registry of resources cannot be read; "+
			"run saltgate doctor: %w", err)
	}
	if damaged > 0 {
		r.log.Warn("the master's registry of resources has damaged records, which the master skips too", "records", damaged)
	}
	r.index, r.roster = index, roster
	r.entries = entries
	return entries, true, nil
}

// resourceBank reads the grains of resources from the localfs cache. The master writes each file
// by renaming another, so the folder's time tells of every change.
type resourceBank struct {
	banks  dataBanks
	log    *slog.Logger
	folder reading
	known  map[string]cachedGrains
}

type cachedGrains struct {
	file   reading
	grains target.Data
}

func (b *resourceBank) folderTime() time.Time {
	return modifiedAt(filepath.Join(b.banks.dir, resourceGrainsBank))
}

// stale reports whether fill may now give other grains than it last did.
func (b *resourceBank) stale() bool { return !b.folder.isCurrent(b.folderTime()) }

// fill sets the grains that can be read. One resource's bad data is no error.
func (b *resourceBank) fill(resources []target.Resource) {
	b.folder = b.folder.next(b.folderTime())
	known := make(map[string]cachedGrains, len(resources))
	packer := packed.NewPacker()
	for i := range resources {
		key := resourceKey(resources[i])
		if !filepath.IsLocal(key) { // A minion chooses its resources' ids.
			continue
		}
		cached := b.known[key]
		if modified := modifiedAt(b.banks.path(resourceGrainsBank, key)); !cached.file.isCurrent(modified) {
			cached.file = cached.file.next(modified)
			grains, unread := b.load(packer, key)
			cached.grains = grains
			if unread {
				cached.file, b.folder = reading{}, reading{}
			}
		}
		known[key] = cached
		resources[i].Grains = cached.grains
	}
	b.known = known
}

// load gives nil for grains that are not known, and whether another try may get them.
func (b *resourceBank) load(packer *packed.Packer, key string) (grains target.Data, unread bool) {
	var e entry
	data := e.read(b.banks.path(resourceGrainsBank, key), new(bytes.Buffer))
	if data == nil && e.err == nil {
		return value.NewMap(), false
	}
	if e.err == nil {
		grains, e.err = packer.Pack(key, data)
	}
	if e.err != nil && !e.unread {
		b.log.Warn("a resource's cached grains cannot be read, so targets on them are undetermined", "resource", key,
			"error", e.err)
	}
	return grains, e.unread
}
