package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/saltgate/saltgate/internal/salt/release"
)

// Releases are the releases of Salt that make test installs, newest first. The Makefile has the same list.
var Releases = []string{"3008.7", "3007.17", "3007.8", "3006.30", "3006.16"}

// RealSalt reports whether labs run real Salt rather than the simulator.
func RealSalt() bool { return os.Getenv("SALT_BIN") != "" }

// Release gives the release that labs run by default: that of SALT_BIN, or the newest, which the simulator models.
var Release = sync.OnceValue(func() release.Release {
	if !RealSalt() {
		return release.Newest
	}
	printed, err := runSalt(context.Background(), defaultSalt().program("salt"), "--version")
	found, parseErr := release.Parse(string(regexp.MustCompile(`\d{4}\S*`).Find(printed)))
	if err := errors.Join(err, parseErr); err != nil {
		panic(fmt.Errorf("SALT_BIN: %w", err))
	}
	return found
})

// saltFolder holds the programs of one installed Salt.
type saltFolder string

func defaultSalt() saltFolder { return saltFolder(os.Getenv("SALT_BIN")) }

// installedSalt gives the folder into which scripts/install-salt puts a release, or SALT_BIN if none is named.
func installedSalt(version string) saltFolder {
	if version == "" {
		return defaultSalt()
	}
	return saltFolder(filepath.Join(filepath.Dir(tools()), "salt", version, "bin"))
}

func (f saltFolder) program(name string) string { return filepath.Join(string(f), name) }

// Upgrade stops a real master and starts another release on the same folders. Its minions keep theirs.
func (m *Master) Upgrade(ctx context.Context, version string) error {
	if _, ok := m.daemons.(*salt); !ok {
		return errNeedsSalt
	}
	m.programs = installedSalt(version)
	return m.Restart(ctx)
}
