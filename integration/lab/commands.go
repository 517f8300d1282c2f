package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

var errNeedsSalt = errors.New("this needs real Salt: set SALT_BIN to the folder that holds salt-master")

// Salt runs the salt command, and returns its JSON: one object by minion id.
// A minion that fails or is silent shows only there, not as an error.
func (m *Master) Salt(ctx context.Context, args ...string) ([]byte, error) {
	return m.Command(ctx, "salt", append([]string{"--out=json", "--static"}, args...)...)
}

// SaltRun runs salt-run, and returns its JSON. Like the other commands it returns
// the output along with the error when the exit status is not zero.
func (m *Master) SaltRun(ctx context.Context, args ...string) ([]byte, error) {
	return m.Command(ctx, "salt-run", append([]string{"--out=json"}, args...)...)
}

// SaltCall runs salt-call as a minion, and returns its JSON: {"local": value}.
func (m *Master) SaltCall(ctx context.Context, minion string, args ...string) ([]byte, error) {
	return runSalt(ctx, m.minionPrograms.program("salt-call"), append([]string{"-c", m.Path(minion), "--out=json"}, args...)...)
}

// CountRequests runs salt-call as a minion, and also returns how often it sent
// each command, such as _file_hash, to the master.
func (m *Master) CountRequests(ctx context.Context, minion string, args ...string) ([]byte, map[string]int, error) {
	trace := m.Path(minion + "/trace-" + rand.Text())
	defer os.Remove(trace)
	out, err := m.SaltCall(ctx, minion, append([]string{"--log-file", trace, "--log-file-level=trace"}, args...)...)
	counts := map[string]int{}
	for _, request := range tracedRequest.FindAllStringSubmatch(readText(trace), -1) {
		counts[request[1]]++
	}
	return out, counts, err
}

var tracedRequest = regexp.MustCompile(`ReqChannel send crypt load=.*?'cmd': '(\w+)'`)

// Command runs a program of the master's Salt, such as salt-key, with the master's
// configuration, and returns its standard output.
func (m *Master) Command(ctx context.Context, program string, args ...string) ([]byte, error) {
	return runSalt(ctx, m.programs.program(program), append([]string{"-c", m.ConfigDir}, args...)...)
}

// Python runs source code where Salt is importable, and returns what it prints.
func (m *Master) Python(ctx context.Context, source string, args ...string) ([]byte, error) {
	return output(m.programs.python(ctx, append([]string{"-c", source}, args...)...))
}

// SaltPython prepares a run of Salt's interpreter, which needs no master. That
// is the python3 or python of SALT_BIN, or the one that salt-master's first line
// names, or else the python3 on the PATH.
func SaltPython(ctx context.Context, args ...string) *exec.Cmd {
	return defaultSalt().python(ctx, args...)
}

func (f saltFolder) python(ctx context.Context, args ...string) *exec.Cmd {
	for _, name := range []string{"python3", "python", "bin/python3"} {
		if path, err := exec.LookPath(f.program(name)); err == nil {
			return exec.CommandContext(ctx, path, args...)
		}
	}
	if shebang := pythonShebang.FindStringSubmatch(readText(f.program("salt-master"))); shebang != nil {
		return exec.CommandContext(ctx, shebang[1], args...)
	}
	return exec.CommandContext(ctx, "python3", args...)
}

var pythonShebang = regexp.MustCompile(`^#! ?(\S*/python[\d.]*)\s`)

func runSalt(ctx context.Context, program string, args ...string) ([]byte, error) {
	if !RealSalt() {
		return nil, errNeedsSalt
	}
	return output(exec.CommandContext(ctx, program, args...))
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return stdout, fmt.Errorf("%s: %w\n%s%s", filepath.Base(cmd.Path), err, tail(string(stdout)), tail(stderr.String()))
	}
	return stdout, nil
}
