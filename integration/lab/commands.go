package lab

import (
	"context"
	"crypto/rand"
	"os"
	"regexp"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/salt/salttest"
)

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
	callArgs := append([]string{"-c", m.Path(minion), "--out=json"}, args...)
	return salttest.Run(ctx, m.minionPrograms.Program("salt-call"), callArgs...)
}

// CountRequests runs salt-call as a minion, and also returns how often it sent
// each command, such as _file_hash, to the master.
func (m *Master) CountRequests(ctx context.Context, minion string, args ...string) ([]byte, map[string]int, error) {
	trace := m.Path(minion + "/trace-" + rand.Text())
	defer os.Remove(trace)
	out, err := m.SaltCall(ctx, minion, append([]string{"--log-file", trace, "--log-file-level=trace"}, args...)...)
	counts := map[string]int{}
	for _, request := range tracedRequest.FindAllStringSubmatch(servertest.ReadText(trace), -1) {
		counts[request[1]]++
	}
	return out, counts, err
}

var tracedRequest = regexp.MustCompile(`ReqChannel send crypt load=.*?'cmd': '(\w+)'`)

// Command runs a program of the master's Salt, such as salt-key, with the master's
// configuration, and returns its standard output.
func (m *Master) Command(ctx context.Context, program string, args ...string) ([]byte, error) {
	return salttest.Run(ctx, m.programs.Program(program), append([]string{"-c", m.ConfigDir}, args...)...)
}

// Python runs source code where Salt is importable, and returns what it prints.
func (m *Master) Python(ctx context.Context, source string, args ...string) ([]byte, error) {
	return servertest.Output(m.programs.Python(ctx, append([]string{"-c", source}, args...)...))
}
