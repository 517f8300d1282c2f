package lab

import (
	"context"

	"github.com/saltgate/saltgate/internal/salt/salttest"
)

// Releases are the releases of Salt that make test installs, newest first. The Makefile has the same list.
var Releases = []string{"3008.7", "3007.17", "3007.8", "3006.30", "3006.16"}

// Upgrade stops a real master and starts another release on the same folders. Its minions keep theirs.
func (m *Master) Upgrade(ctx context.Context, version string) error {
	if _, ok := m.daemons.(*salt); !ok {
		return salttest.ErrNeedsSalt
	}
	m.programs = salttest.Installed(version)
	return m.Restart(ctx)
}
