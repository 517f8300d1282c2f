package lab

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// Tool gives the path of a program or file that scripts/install-test-tools has installed, or else its bare name.
func Tool(name string) string {
	return servertest.FindProgram(servertest.FindProgram(name, servertest.ToolsDir()), "/usr/sbin")
}

// Daemon is a program that runs until its test ends.
type Daemon struct{ process *servertest.Process }

// StartDaemon runs a program that the lab does not know. If the test fails, it prints the end of the output.
func StartDaemon(t testing.TB, cmd *exec.Cmd) *Daemon {
	t.Helper()
	p, err := servertest.StartProcess(filepath.Join(ShortTempDir(t), "log"), cmd)
	Check(t, err)
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("the output of %s:\n%s", cmd, servertest.Tail(p.Output()))
		}
	})
	return &Daemon{p}
}

// Await polls until ready reports true. It fails at once if the program ends.
func (d *Daemon) Await(t testing.TB, ready func() bool) {
	t.Helper()
	Check(t, d.process.Await(t.Context(), d.process.String(), ready))
}

// Output gives what the program has printed.
func (d *Daemon) Output() string { return d.process.Output() }

// Stall freezes the program and its children until resume is called.
func (d *Daemon) Stall(t testing.TB) (resume func()) {
	t.Helper()
	return stallGroup(t, d.process)
}

// Kill ends the program as a crash would.
func (d *Daemon) Kill() { d.process.Kill() }

// ShortTempDir gives a folder that ends with the test, and whose path leaves room for a socket's name.
func ShortTempDir(t testing.TB) string {
	t.Helper()
	dir, remove, err := servertest.TempDir()
	Check(t, err)
	t.Cleanup(remove)
	return dir
}

// Run runs a program in a folder to its end, and gives its standard output. A failure ends the test.
func Run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	printed, err := servertest.Output(cmd)
	Check(t, err)
	return string(printed)
}
