package servertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	// startTimeout bounds every wait. It is long because a wait that fails early on
	// a busy machine tells nothing.
	startTimeout = 4 * time.Minute
	// stopTimeout is how long a process may take to obey SIGTERM.
	stopTimeout = 30 * time.Second
)

// Process is a daemon in a process group of its own, with its output in a file.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	// logStart is where this run begins in a log that earlier runs also wrote.
	logStart  int64
	exited    chan struct{}
	killGroup func()
}

// StartProcess starts cmd, and appends its output to the file at logPath.
func StartProcess(logPath string, cmd *exec.Cmd) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	earlier, err := log.Stat()
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, logPath: logPath, logStart: earlier.Size(), exited: make(chan struct{})}
	p.killGroup, err = atExit(`kill -s KILL -- "-$1"`, strconv.Itoa(p.PID()))
	if err != nil {
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	go func() {
		_ = cmd.Wait() // the outcome stays in cmd.ProcessState
		p.killGroup()
		close(p.exited)
	}()
	return p, nil
}

// PID is the id of the process and of its group.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Stop asks the process to end, and kills its group if it does not.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only when it has ended already
	select {
	case <-p.exited:
	case <-time.After(stopTimeout):
		p.Kill()
	}
}

// Kill ends the whole process group at once, as a crash would.
func (p *Process) Kill() {
	p.killGroup()
	<-p.exited
}

// Output returns what this run of the process has printed.
func (p *Process) Output() string {
	text := ReadText(p.logPath)
	return text[min(int(p.logStart), len(text)):]
}

// Await polls until ready reports true. It fails at once if the process ends.
func (p *Process) Await(ctx context.Context, what string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !ready() {
		select {
		case <-p.exited:
			return fmt.Errorf("waiting for %s: it ended (%s):\n%s", what, p.cmd.ProcessState, Tail(p.Output()))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w:\n%s", what, ctx.Err(), Tail(p.Output()))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// openPipes keeps the garbage collector from closing a pipe of atExit.
var openPipes sync.Map

// atExit has a shell run script when the returned function is called or this
// process ends, whichever is first. The shell waits for a pipe to close, so it
// also acts after a panic, a test timeout or SIGKILL, which skip deferred calls.
func atExit(script, arg string) (now func(), err error) {
	shell := exec.Command("sh", "-c", "read -r _; "+script, "sh", arg)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	openPipes.Store(pipe, true)
	return sync.OnceFunc(func() {
		openPipes.Delete(pipe)
		_ = pipe.Close()
		_ = shell.Wait() // the script fails when there is nothing left to clean
	}), nil
}

// TempDir makes a folder that does not outlive this process. Its path is short
// whatever TMPDIR is, because a socket's path is limited to about 100 bytes.
func TempDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("/tmp", "sg")
	if err != nil {
		return "", nil, err
	}
	// A daemon that is being killed at the same moment can still add a file.
	remove, err = atExit(`rm -rf "$1" || { sleep 2; rm -rf "$1"; }`, dir)
	return dir, remove, err
}

// ReadText returns the content of a file, or "" if it cannot be read.
func ReadText(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return string(text)
}

// Tail returns the end of a log, short enough for an error message.
func Tail(text string) string {
	const keep = 4000
	return text[max(0, len(text)-keep):]
}

// Freeze pauses the process with SIGSTOP, until thaw is called.
func (p *Process) Freeze() (thaw func()) {
	_ = p.cmd.Process.Signal(syscall.SIGSTOP) // fails only when it has ended already
	return func() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }
}

// ExitCode is the status with which the process has ended.
func (p *Process) ExitCode() int { return p.cmd.ProcessState.ExitCode() }

// String gives the command line.
func (p *Process) String() string { return p.cmd.String() }
