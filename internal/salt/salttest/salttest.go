// Package salttest finds the real Salt that a test runs on, by the variable SALT_BIN, and runs its programs and its Python.
package salttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/salt/release"
)

// ErrNeedsSalt is returned for what the simulator cannot do.
var ErrNeedsSalt = errors.New("this needs real Salt: set SALT_BIN to the folder that holds salt-master")

// RealSalt reports whether tests run real Salt rather than the simulator.
func RealSalt() bool { return os.Getenv("SALT_BIN") != "" }

// Release gives the release that tests run by default: that of SALT_BIN, or the newest, which the simulator models.
var Release = sync.OnceValue(func() release.Release {
	if !RealSalt() {
		return release.Newest
	}
	printed, err := Run(context.Background(), Installed("").Program("salt"), "--version")
	if err != nil {
		panic(fmt.Errorf("SALT_BIN: %w", err))
	}
	found, err := release.Parse(string(regexp.MustCompile(`\d{4}\S*`).Find(printed)))
	if err != nil {
		panic(fmt.Errorf("SALT_BIN: %w", err))
	}
	return found
})

// Folder holds the programs of one installed Salt.
type Folder string

// Installed gives the folder into which scripts/install-salt puts a release, or SALT_BIN if none is named.
func Installed(version string) Folder {
	if version == "" {
		return Folder(os.Getenv("SALT_BIN"))
	}
	return Folder(filepath.Join(filepath.Dir(servertest.ToolsDir()), "salt", version, "bin"))
}

// Program gives the path of one of the programs, such as salt-master.
func (f Folder) Program(name string) string { return filepath.Join(string(f), name) }

// Python prepares a run of Salt's interpreter, which needs no master. That
// is the python3 or python of SALT_BIN, or the one that salt-master's first line
// names, or else the python3 on the PATH.
func Python(ctx context.Context, args ...string) *exec.Cmd {
	return Installed("").Python(ctx, args...)
}

// Python prepares a run of the interpreter of this Salt.
func (f Folder) Python(ctx context.Context, args ...string) *exec.Cmd {
	for _, name := range []string{"python3", "python", "bin/python3"} {
		if path, err := exec.LookPath(f.Program(name)); err == nil {
			return exec.CommandContext(ctx, path, args...)
		}
	}
	if shebang := pythonShebang.FindStringSubmatch(servertest.ReadText(f.Program("salt-master"))); shebang != nil {
		return exec.CommandContext(ctx, shebang[1], args...)
	}
	return exec.CommandContext(ctx, "python3", args...)
}

var pythonShebang = regexp.MustCompile(`^#! ?(\S*/python[\d.]*)\s`)

// Run runs one of Salt's programs to its end, and returns its standard output.
func Run(ctx context.Context, program string, args ...string) ([]byte, error) {
	if !RealSalt() {
		return nil, ErrNeedsSalt
	}
	return servertest.Output(exec.CommandContext(ctx, program, args...))
}
