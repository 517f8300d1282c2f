package lab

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
	// patience bounds every wait. It is long because a wait that fails early on
	// a busy machine tells nothing.
	patience = 4 * time.Minute
	// grace is how long a process may take to obey SIGTERM.
	grace = 30 * time.Second
)

// process is a daemon in a process group of its own, with its output in a file.
type process struct {
	cmd     *exec.Cmd
	logPath string
	// logStart is where this run begins in a log that earlier runs also wrote.
	logStart  int64
	exited    chan struct{}
	killGroup func()
}

func startProcess(logPath string, cmd *exec.Cmd) (*process, error) {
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
	p := &process{cmd: cmd, logPath: logPath, logStart: earlier.Size(), exited: make(chan struct{})}
	p.killGroup, err = atExit(`kill -s KILL -- "-$1"`, strconv.Itoa(p.pid()))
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

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop asks the process to end, and kills its group if it does not.
func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only when it has ended already
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.kill()
	}
}

func (p *process) kill() {
	p.killGroup()
	<-p.exited
}

// output returns what this run of the process has printed.
func (p *process) output() string {
	text := readText(p.logPath)
	return text[min(int(p.logStart), len(text)):]
}

// await polls until ready reports true. It fails at once if the process ends.
func (p *process) await(ctx context.Context, what string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !ready() {
		select {
		case <-p.exited:
			return fmt.Errorf("waiting for %s: it ended (%s):\n%s", what, p.cmd.ProcessState, tail(p.output()))
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w:\n%s", what, ctx.Err(), tail(p.output()))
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

// tempDir makes a folder that does not outlive this process. Its path is short
// whatever TMPDIR is, because a socket's path is limited to about 100 bytes.
func tempDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("/tmp", "sg")
	if err != nil {
		return "", nil, err
	}
	// A daemon that is being killed at the same moment can still add a file.
	remove, err = atExit(`rm -rf "$1" || { sleep 2; rm -rf "$1"; }`, dir)
	return dir, remove, err
}

func readText(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	return string(text)
}

func tail(text string) string {
	const keep = 4000
	return text[max(0, len(text)-keep):]
}
