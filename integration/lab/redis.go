package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
)

const redisReady = "Ready to accept"

// Redis is a Redis server or a Sentinel on loopback that a test can stop, freeze and start again.
// It writes a snapshot only when told to SAVE, and otherwise comes back empty.
type Redis struct {
	// Address is 127.0.0.1:PORT, and URL the same for --redis.
	Address, URL string
	// Client is the test's own connection.
	Client *redis.Client

	dir     string
	remove  func()
	args    []string
	ready   string
	process *process
}

// StartRedis runs a server until the test ends. Each line is added to its configuration.
func StartRedis(t testing.TB, lines ...string) *Redis {
	t.Helper()
	r, err := newRedis(redisReady, nil, lines)
	Check(t, err)
	t.Cleanup(r.close)
	return r
}

// StartSentinel runs a Sentinel that watches the server on a port under the name "main", and decides alone.
func StartSentinel(t testing.TB, port string, lines ...string) *Redis {
	t.Helper()
	watch := []string{"sentinel monitor main 127.0.0.1 " + port + " 1", "sentinel down-after-milliseconds main 2000", "sentinel failover-timeout main 5000"}
	r, err := newRedis("+monitor", []string{"--sentinel"}, append(watch, lines...))
	Check(t, err)
	t.Cleanup(r.close)
	return r
}

func newRedis(ready string, flags, lines []string) (*Redis, error) {
	dir, remove, err := tempDir()
	if err != nil {
		return nil, err
	}
	port, config := FreePort(), filepath.Join(dir, "redis.conf")
	r := &Redis{Address: loopback(port), URL: "redis://" + loopback(port), dir: dir, remove: remove, args: append([]string{config}, flags...), ready: ready}
	r.Client = redis.NewClient(&redis.Options{Addr: r.Address})
	text := fmt.Sprintf("bind 127.0.0.1\nport $PORT\ndir %s\nsave ''\nrepl-diskless-sync-delay 0\n%s\n", dir, strings.Join(lines, "\n"))
	if err := os.WriteFile(config, []byte(strings.ReplaceAll(text, "$PORT", r.Port())), 0o600); err != nil {
		return nil, err
	}
	return r, r.start()
}

func (r *Redis) close() {
	_ = r.Client.Close() // The server goes too.
	r.Stop()
	r.remove()
}

// Port is the server's port. In a line of its configuration, $PORT stands for it.
func (r *Redis) Port() string { return r.Address[strings.LastIndex(r.Address, ":")+1:] }

// Start runs a stopped server again, on the same port.
func (r *Redis) Start(t testing.TB) {
	t.Helper()
	Check(t, r.start())
}

func (r *Redis) start() (err error) {
	r.process, err = startProcess(filepath.Join(r.dir, "log"), exec.Command("redis-server", r.args...))
	if err != nil {
		return err
	}
	return r.process.await(context.Background(), "redis", func() bool { return strings.Contains(r.process.output(), r.ready) })
}

// Stop kills the server.
func (r *Redis) Stop() { r.process.kill() }

// Freeze leaves the server's connections open and unanswered, until thaw.
func (r *Redis) Freeze() (thaw func()) { return r.process.freeze() }

func (p *process) freeze() (thaw func()) {
	_ = p.cmd.Process.Signal(syscall.SIGSTOP) // fails only when it has ended already
	return func() { _ = p.cmd.Process.Signal(syscall.SIGCONT) }
}
