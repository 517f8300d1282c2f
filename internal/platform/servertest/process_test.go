//go:build external

package servertest

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// The test runs a copy of itself, which starts a daemon and is then killed.
func TestNothingOutlivesAKilledTest(t *testing.T) {
	if os.Getenv("LAB_VICTIM") != "" {
		dir, _, err := TempDir()
		testkit.Check(t, err)
		daemon := exec.Command("sh", "-c", "sleep 600 & wait")
		daemon.ExtraFiles = []*os.File{os.Stdout}
		p, err := StartProcess(filepath.Join(dir, "log"), daemon)
		testkit.Check(t, err)
		fmt.Println(dir)
		<-p.exited
		return
	}
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "LAB_VICTIM=1")
	pipe, err := victim.StdoutPipe()
	testkit.Check(t, err)
	testkit.Check(t, victim.Start())
	printed := bufio.NewReader(pipe)
	line, err := printed.ReadString('\n')
	testkit.Check(t, err)
	dir := strings.TrimSpace(line)
	_, err = os.Stat(dir)
	testkit.Check(t, err)

	testkit.Check(t, victim.Process.Kill())
	// The daemon and its child hold the pipe open for as long as they live.
	closed := make(chan error, 1)
	go func() {
		_, err := printed.ReadByte()
		closed <- err
	}()
	testkit.Eventually(t, "the daemon's processes to end", func() bool { return len(closed) == 1 })
	testkit.Eventually(t, "the folder to go", func() bool {
		_, err := os.Stat(dir)
		return os.IsNotExist(err)
	})
	_ = victim.Wait() // reports the kill
}
