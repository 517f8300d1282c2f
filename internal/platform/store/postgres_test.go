//go:build external

package store_test

import (
	"errors"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func connect(t *testing.T, o store.Options) (*store.DB, error) {
	t.Helper()
	o.Dir = t.TempDir()
	db, err := store.Open(t.Context(), o)
	if err == nil {
		t.Cleanup(func() { testkit.Check(t, db.Close()) })
	}
	return db, err
}

func TestABadURLNeverShowsItsPassword(t *testing.T) {
	closed := net.JoinHostPort("127.0.0.1", strconv.Itoa(servertest.FreePort()))
	live := strings.TrimPrefix(servertest.PostgresURL(t), "postgres://admin@")
	for text, want := range map[string]string{
		"mysql://u:hunter2@" + closed + "/db":                                             "must be like postgres://",
		"host=127.0.0.1 password=hunter2":                                                 "must be like postgres://",
		"postgres://u:hunter2@127.0.0.1:port/db":                                          "cannot be read",
		"postgres://u:hunter2%zz@" + closed + "/db":                                       "cannot be read",
		"postgres://u:a@hunter2@" + closed + "/db":                                        "cannot be read",
		"postgres://u:1?hunter2@" + closed + "/db":                                        "cannot be read",
		"postgres://u:1/hunter2@" + closed + "/db":                                        "cannot be read",
		"postgres://u:hunter2@" + closed + "/db?sslmode=maybe":                            "cannot be read",
		"postgres://u:hunter2@" + closed + "/db?sslmode=verify-full&sslrootcert=/no/file": "/no/file",
		"postgres://u:hunter2@" + closed + "/db":                                          "connection refused",
		"postgres://u:hunter2@" + live:                                                    "password authentication failed",
		"postgres://admin:hunter2@" + live + "?sslmode=require":                           "refused TLS",
		"postgres://admin:hunter2@" + live + "?search_path=missing":                       "no schema",
	} {
		_, err := connect(t, store.Options{URL: text})
		if !errors.Is(err, store.ErrServer) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestOnlyReplicasWithOneSecretShareADatabase(t *testing.T) {
	one, other := store.Secret(strings.Repeat("a", 32)), store.Secret(strings.Repeat("b", 32))
	for name, c := range map[string]struct {
		first, second store.Options
		want          string
	}{
		"two alone":         {want: "another saltgate"},
		"alone and replica": {first: store.Options{Shared: true}, want: "another saltgate"},
		"two secrets": {
			store.Options{Shared: true, Secret: one}, store.Options{Shared: true, Secret: other}, "another secret",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.first.URL = servertest.PostgresURL(t)
			c.second.URL = c.first.URL
			_, err := connect(t, c.first)
			testkit.Check(t, err)
			if _, err := connect(t, c.second); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("the second process got %v", err)
			}
		})
	}
}

func TestReplicasMigrateAndWriteInTurn(t *testing.T) {
	const replicas, writes = 4, 25
	ctx, address := t.Context(), servertest.PostgresURL(t)
	var running sync.WaitGroup
	for range replicas {
		db := storetest.Replica(t, address)
		running.Go(func() {
			// Of two transactions that read the same count, one would break the key.
			err := db.Migrate(ctx, "test", migrations("CREATE TABLE t (n BIGINT PRIMARY KEY)", "INSERT INTO t VALUES (0)"))
			for range writes {
				err = errors.Join(err, db.Write(ctx, func(tx *store.Tx) error {
					n, err := count(ctx, tx)
					return errors.Join(err, tx.Queue(ctx, `INSERT INTO t VALUES ($1)`, n))
				}))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if n, err := count(ctx, storetest.Replica(t, address)); n != 1+replicas*writes {
		t.Errorf("there are %d rows, %v", n, err)
	}
}

// network stands between a client and its server. While it is cut it passes nothing on, and closes nothing.
type network struct {
	cut atomic.Bool
	url string
}

func newNetwork(t *testing.T, server string) *network {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	parsed, err := url.Parse(server)
	testkit.Check(t, err)
	n := &network{url: strings.Replace(server, parsed.Host, listener.Addr().String(), 1)}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", parsed.Host); err == nil {
				go n.pass(client, upstream)
				go n.pass(upstream, client)
			}
		}
	}()
	return n
}

func (n *network) pass(from io.Reader, to io.WriteCloser) {
	defer to.Close()
	buffer := make([]byte, 4096)
	for size, err := from.Read(buffer); err == nil; size, err = from.Read(buffer) {
		if !n.cut.Load() {
			_, _ = to.Write(buffer[:size]) // The other direction meets the failure too.
		}
	}
}

// outage checks that every kind of call fails as unavailable between down and up, and works afterwards.
func outage(t *testing.T, address string, down, up func()) {
	t.Helper()
	ctx := t.Context()
	db, err := connect(t, store.Options{URL: address})
	testkit.Check(t, err)
	insert := func(tx *store.Tx) error { return tx.Queue(ctx, `INSERT INTO t (n) VALUES (1)`) }
	testkit.Check(t, migrate(t, db).Write(ctx, insert))
	down()
	writeErr := db.Write(ctx, insert)
	_, readErr := count(ctx, db)
	_, execErr := db.Exec(ctx, `DELETE FROM t`)
	testkit.Eventually(t, "the check to fail", func() bool { return db.Check(ctx) != nil })
	for _, err := range []error{writeErr, readErr, execErr, db.Check(ctx)} {
		if !errors.Is(err, api.Unavailable) {
			t.Errorf("during the outage a call gave %v", err)
		}
	}
	up()
	testkit.Eventually(t, "the check to pass", func() bool { return db.Check(ctx) == nil })
	testkit.Check(t, db.Write(ctx, insert))
	if n, err := count(ctx, db); n != 2 {
		t.Errorf("there are %d rows, %v", n, err)
	}
	if _, err := connect(t, store.Options{URL: address}); err == nil {
		t.Error("after the outage a second process was let in")
	}
}

func TestAServerThatStopsAndStarts(t *testing.T) {
	t.Parallel()
	server := servertest.StartStore(t, "postgres")
	address, err := server.NewDatabase(t.Context())
	testkit.Check(t, err)
	outage(t, address, server.Stop, func() { server.Start(t) })
}

func TestAServerThatFallsSilent(t *testing.T) {
	t.Parallel()
	n := newNetwork(t, servertest.PostgresURL(t))
	outage(t, n.url, func() { n.cut.Store(true) }, func() { n.cut.Store(false) })
}
