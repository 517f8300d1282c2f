package servertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/platform/testkit"
)

const redisReady = "Ready to accept"

// Redis is a Redis server or a Sentinel on loopback that a test can stop, freeze and start again.
// It writes a snapshot only when told to SAVE, and otherwise comes back empty.
type Redis struct {
	// Address is 127.0.0.1:PORT, and URL the same for --redis.
	Address, URL string
	// Client is the test's own connection.
	Client *redis.Client
	// Dir is the server's folder, which Close removes.
	Dir string

	remove  func()
	args    []string
	ready   string
	process *Process
}

// StartRedis runs a server until the test ends. Each line is added to its configuration.
func StartRedis(t testing.TB, lines ...string) *Redis {
	t.Helper()
	r, err := NewRedis(lines...)
	testkit.Check(t, err)
	t.Cleanup(r.Close)
	return r
}

// StartSentinel runs a Sentinel that watches the server on a port under the name "main", and decides alone.
func StartSentinel(t testing.TB, port string, lines ...string) *Redis {
	t.Helper()
	watch := []string{
		"sentinel monitor main 127.0.0.1 " + port + " 1", "sentinel down-after-milliseconds main 2000",
		"sentinel failover-timeout main 5000",
	}
	r, err := newRedis("+monitor", []string{"--sentinel"}, append(watch, lines...))
	testkit.Check(t, err)
	t.Cleanup(r.Close)
	return r
}

// NewRedis is StartRedis outside a test. The caller closes the server.
func NewRedis(lines ...string) (*Redis, error) { return newRedis(redisReady, nil, lines) }

func newRedis(ready string, flags, lines []string) (*Redis, error) {
	dir, remove, err := TempDir()
	if err != nil {
		return nil, err
	}
	port, config := FreePort(), filepath.Join(dir, "redis.conf")
	r := &Redis{
		Address: Loopback(port), URL: "redis://" + Loopback(port), Dir: dir, remove: remove,
		args: append([]string{config}, flags...), ready: ready,
	}
	r.Client = redis.NewClient(&redis.Options{Addr: r.Address})
	text := fmt.Sprintf("bind 127.0.0.1\nport $PORT\ndir %s\nsave ''\nrepl-diskless-sync-delay 0\n%s\n",
		dir, strings.Join(lines, "\n"))
	if err := os.WriteFile(config, []byte(strings.ReplaceAll(text, "$PORT", r.Port())), 0o600); err != nil {
		return nil, err
	}
	return r, r.start()
}

// Close ends the server and removes its folder.
func (r *Redis) Close() {
	_ = r.Client.Close() // The server goes too.
	r.Stop()
	r.remove()
}

// Port is the server's port. In a line of its configuration, $PORT stands for it.
func (r *Redis) Port() string { return r.Address[strings.LastIndex(r.Address, ":")+1:] }

// Start runs a stopped server again, on the same port.
func (r *Redis) Start(t testing.TB) {
	t.Helper()
	testkit.Check(t, r.start())
}

func (r *Redis) start() (err error) {
	r.process, err = StartProcess(filepath.Join(r.Dir, "log"), exec.Command("redis-server", r.args...))
	if err != nil {
		return err
	}
	return r.process.Await(context.Background(), "redis", func() bool {
		return strings.Contains(r.process.Output(), r.ready)
	})
}

// Stop kills the server.
func (r *Redis) Stop() { r.process.Kill() }

// Freeze leaves the server's connections open and unanswered, until thaw.
func (r *Redis) Freeze() (thaw func()) { return r.process.Freeze() }
