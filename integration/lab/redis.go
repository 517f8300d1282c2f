package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Redis is a Redis server or a Sentinel on loopback that a test can stop, freeze and start again.
// It writes a snapshot only when told to SAVE, and otherwise comes back empty.
type Redis struct {
	// Address is 127.0.0.1:PORT, and URL the same for --redis.
	Address, URL string
	// Client is the test's own connection.
	Client *redis.Client

	dir     string
	args    []string
	ready   string
	process *process
}

// StartRedis runs a server until the test ends. Each line is added to its configuration.
func StartRedis(t testing.TB, lines ...string) *Redis {
	t.Helper()
	return startRedis(t, "Ready to accept", nil, append([]string{`save ""`, "repl-diskless-sync-delay 0"}, lines...))
}

// StartSentinel runs a Sentinel that watches the server on a port under the name "main", and decides alone.
func StartSentinel(t testing.TB, port string, lines ...string) *Redis {
	t.Helper()
	watch := []string{"sentinel monitor main 127.0.0.1 " + port + " 1", "sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 5000"}
	return startRedis(t, "+monitor", []string{"--sentinel"}, append(watch, lines...))
}

func startRedis(t testing.TB, ready string, flags, lines []string) *Redis {
	t.Helper()
	dir, remove, err := tempDir()
	Check(t, err)
	t.Cleanup(remove)
	port, config := FreePort(), filepath.Join(dir, "redis.conf")
	text := fmt.Sprintf("bind 127.0.0.1\nport %d\ndir %s\n%s\n", port, dir, strings.Join(lines, "\n"))
	Check(t, os.WriteFile(config, []byte(strings.ReplaceAll(text, "$PORT", strconv.Itoa(port))), 0o600))
	r := &Redis{Address: loopback(port), URL: "redis://" + loopback(port), dir: dir, args: append([]string{config}, flags...), ready: ready}
	r.Client = redis.NewClient(&redis.Options{Addr: r.Address})
	t.Cleanup(func() { _ = r.Client.Close() }) // The server goes too.
	r.Start(t)
	t.Cleanup(r.Stop)
	return r
}

// Port is the server's port. In a line of its configuration, $PORT stands for it.
func (r *Redis) Port() string { return r.Address[strings.LastIndex(r.Address, ":")+1:] }

// Start runs a stopped server again, on the same port.
func (r *Redis) Start(t testing.TB) {
	t.Helper()
	var err error
	r.process, err = startProcess(filepath.Join(r.dir, "log"), exec.Command("redis-server", r.args...))
	Check(t, err)
	Check(t, r.process.await(t.Context(), "redis", func() bool { return strings.Contains(r.process.output(), r.ready) }))
}

// Stop kills the server.
func (r *Redis) Stop() { r.process.kill() }

// Freeze leaves the server's connections open and unanswered, until thaw.
func (r *Redis) Freeze() (thaw func()) { return r.process.freeze() }

func (p *process) freeze() (thaw func()) {
	_ = p.cmd.Process.Signal(syscall.SIGSTOP) // fails only when it has ended already
	return func() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }
}
