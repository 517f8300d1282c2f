package lab

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// CapMemory has the kernel end the gateway if it takes so many bytes more than it has now.
func (g *Gateway) CapMemory(more uint64) error { return CapMemory(g.PID(), more) }

// CapMemory does the same for any process that the test has started.
func CapMemory(pid int, more uint64) error {
	if raceDetector() {
		more *= 6 // It keeps several bytes of its own for each of the program's.
	}
	_, status, _ := strings.Cut(servertest.ReadText(fmt.Sprintf("/proc/%d/status", pid)), "VmData:")
	var kib uint64
	if _, err := fmt.Sscan(status, &kib); err != nil {
		return fmt.Errorf("reading the memory of process %d: %w", pid, err)
	}
	limit := kib<<10 + more
	return unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: limit, Max: limit}, nil)
}
