package config

import (
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/normalize/value"
)

// KeyDir gives the folder that holds the folders of keys. It is empty if only the master can read its keys.
func (m *Master) KeyDir() string {
	switch {
	case m.Remote, m.Release.KeepsKeysInCache() && m.Opts.Text("keys.cache_driver") != "localfs_key":
		return ""
	case m.Opts.Get("cluster_id") != nil:
		return m.Opts.Text("cluster_pki_dir")
	default:
		return m.PKIDir
	}
}

// MinionDataDir gives the folder below which the minions' grains and pillar are cached, in the layout of the release.
// It is empty if the master caches none, or only the master can read them.
func (m *Master) MinionDataDir() string {
	switch {
	case m.Remote, m.Opts.Text("cache") != "localfs", !value.Truthy(m.Opts.Get("minion_data_cache")):
		return ""
	case m.Release.KeepsDataInBanks():
		return m.CacheDir
	default:
		return filepath.Join(m.CacheDir, "minions")
	}
}

// ResourceRegistry gives the files of the registry of resources. Their CacheDir is empty if only the master can read them.
func (m *Master) ResourceRegistry() registry.Files {
	if m.Remote {
		return registry.Files{}
	}
	files := registry.Files{CacheDir: m.CacheDir, SlotSize: registry.DefaultSlotSize}
	if size, ok := value.Number(m.Opts.Get("resource_index_primary_slot_size")); ok {
		files.SlotSize = int(size)
	}
	return files
}
