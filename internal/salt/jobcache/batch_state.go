package jobcache

import (
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// BatchState gives what the master has noted of a job that salt -b ran, and reports whether the job is such a one.
// The note is in the folder that local_cache has for the job, whichever job cache the master uses.
func BatchState(m *config.Master, jid string) (normalize.Record, bool) {
	folders, err := newHashedFolders(m)
	if err != nil || m.Remote {
		return normalize.Record{}, false
	}
	state := readPacked(filepath.Join(folders.jobFolder(jid), wavesFile))
	return normalize.FromBatchState(jid, value.AsMap(state))
}
