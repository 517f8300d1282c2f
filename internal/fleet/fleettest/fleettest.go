// Package fleettest writes keys and cached minion data as a Salt master does, for tests and benchmarks of the inventory.
package fleettest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Master is the root_dir of a master that keeps the default pki_dir and cachedir.
type Master string

// KeyPath is where the key of an id is in a list such as minions_pre.
func (m Master) KeyPath(list, id string) string {
	return filepath.Join(string(m), "etc/salt/pki/master", list, id)
}

// CachePath is a path in the master's cachedir.
func (m Master) CachePath(below ...string) string {
	return filepath.Join(string(m), "var/cache/salt/master", filepath.Join(below...))
}

// Write replaces a file in one step.
func Write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), ".new"+rand.Text())
	if err := os.WriteFile(temporary, content, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Accept gives each minion an accepted key, with which none could log in, and caches the data of those that are Cached.
func (m Master) Accept(minions ...target.Minion) (err error) {
	for _, minion := range minions {
		if minion.Cached {
			err = errors.Join(err, m.Cache(minion))
		}
		err = errors.Join(err, Write(m.KeyPath("minions", minion.ID), nil))
	}
	return err
}

// Cache stores a minion's grains and pillar in the layout of every release, so that any master finds them.
func (m Master) Cache(minion target.Minion) error {
	return errors.Join(m.CacheAs(release.Newest, minion), m.cacheInFolder(minion))
}

// CacheAs stores a minion's grains and pillar as a master of one release does.
func (m Master) CacheAs(r release.Release, minion target.Minion) error {
	if !r.KeepsDataInBanks() {
		return m.cacheInFolder(minion)
	}
	return errors.Join(
		Write(m.CachePath("pillar", minion.ID+".p"), value.Pack(minion.Pillar)),
		Write(m.CachePath("grains", minion.ID+".p"), value.Pack(minion.Grains)))
}

func (m Master) cacheInFolder(minion target.Minion) error {
	both := value.NewMap("grains", minion.Grains, "pillar", minion.Pillar)
	return Write(m.CachePath("minions", minion.ID, "data.p"), value.Pack(both))
}

// NewKey makes a public key that a master will accept.
func NewKey() ([]byte, error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

// Register replaces the registry of resources, and caches the grains of those that have any.
func (m Master) Register(resources ...target.Resource) error {
	var entries []registry.Entry
	for _, r := range resources {
		entries = append(entries, registry.Entry{ID: r.ID, Type: r.Type, Minion: r.Minion})
		if r.Grains == nil {
			continue
		}
		if err := Write(m.CachePath("resource_grains", r.Type+":"+r.ID+".p"), value.Pack(r.Grains)); err != nil {
			return err
		}
	}
	files := registry.Files{CacheDir: m.CachePath(), SlotSize: registry.DefaultSlotSize}
	return files.Write(entries, registry.DefaultCapacity)
}
