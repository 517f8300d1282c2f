package jobcache

import (
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// StoredLoad gives the load that local_cache has for a job for minions, without reading any return.
// It is empty for any other job cache, and for a master on another host.
func StoredLoad(m *config.Master, jid string) normalize.Load {
	folders, err := newHashedFolders(m)
	if err != nil || m.Remote {
		return normalize.Load{}
	}
	return normalize.ParseLoad(jid, value.AsMap(readPacked(filepath.Join(folders.jobFolder(jid), loadFile))))
}
