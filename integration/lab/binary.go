package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// Binary returns the path of saltgate, built from this checkout once for each
// process. Under go test -race it has the race detector too.
var Binary = sync.OnceValues(func() (string, error) {
	dir, _, err := servertest.TempDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "saltgate")
	build := exec.Command("go", "build", "-race="+strconv.FormatBool(raceDetector()),
		"-o", path, "github.com/saltgate/saltgate/cmd/saltgate")
	build.Dir = startDir
	_, err = servertest.Output(build)
	return path, err
})

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// startDir is inside the module, wherever a test moves later.
var startDir, _ = os.Getwd()

// Saltgate prepares a run of the binary. Its environment is this process's,
// without the SALTGATE_* settings of whoever runs the tests.
func Saltgate(ctx context.Context, args ...string) (*exec.Cmd, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SALTGATE_") })
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	return cmd, nil
}
