package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	pingEvery      = time.Second
	reconnectEvery = 250 * time.Millisecond
	oldestServer   = 14
)

// monitor is one lasting connection. Its advisory locks tell other processes that this one uses the database,
// and its pings tell this one when the server is gone, so that no request has to wait to find that out.
type monitor struct {
	config *pgx.ConnConfig
	shared bool
	// proof is a hash of the secret, by which replicas see that they have the same one.
	proof int32
	log   *slog.Logger
	// space keeps the locks apart from those of an installation in another schema.
	space int32
	conn  *pgx.Conn

	down atomic.Bool
	// sockets holds those of the pool, to be closed when the server is gone.
	sockets sync.Map
	stop    func()
}

func openMonitor(ctx context.Context, config *pgx.ConnConfig, o Options) (*monitor, error) {
	proof, err := o.Secret.proof()
	if err != nil {
		return nil, err
	}
	m := &monitor{config: config, shared: o.Shared, proof: proof, log: o.Log}
	return m, m.connect(ctx)
}

func (m *monitor) connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(2+len(m.config.Fallbacks))*m.config.ConnectTimeout)
	defer cancel()
	m.conn, err = pgx.ConnectConfig(ctx, m.config)
	if err != nil {
		return err
	}
	schema, err := suitable(ctx, m.conn)
	if err == nil && m.space == 0 {
		m.space = lockSpace(schema)
	}
	if err == nil {
		err = m.claim(ctx)
	}
	if err != nil {
		_ = m.conn.Close(ctx) // The first failure is the one to tell.
	}
	return err
}

// suitable checks that saltgate can keep its tables on the server, and gives their schema.
func suitable(ctx context.Context, conn *pgx.Conn) (schema string, err error) {
	var version int
	var encoding string
	const settings = `SELECT COALESCE(current_schema(), ''), current_setting('server_version_num')::int / 10000,
		current_setting('server_encoding')`
	err = conn.QueryRow(ctx, settings).Scan(&schema, &version, &encoding)
	switch {
	case err != nil:
	case version < oldestServer:
		err = fmt.Errorf("the server has version %d, and saltgate needs %d or later", version, oldestServer)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		err = fmt.Errorf("the database has the encoding %s, and saltgate needs UTF8", encoding)
	case schema == "":
		err = errors.New("no schema of the search_path exists")
	}
	return schema, err
}

// claim takes the advisory locks that announce this process and its proof. The server drops them if the pings stop.
// The short wait is for those of a process that has just been killed.
func (m *monitor) claim(ctx context.Context) error {
	lock := "pg_advisory_lock"
	if m.shared {
		lock = "pg_advisory_lock_shared"
	}
	_, err := m.conn.Exec(ctx, fmt.Sprintf(`SET idle_session_timeout = '15s'; SET lock_timeout = '2s';
		SELECT %s(%d, %d), pg_advisory_lock_shared(%d, %d)`,
		lock, m.space, lockKey("presence"), m.space^1, m.proof))
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == lockNotAvailable {
		return errors.New("another saltgate is using the database; replicas must all have --redis")
	}
	if err != nil {
		return err
	}
	return sameSecret(ctx, m.conn, m.space, m.proof)
}

func lockSpace(schema string) int32 { return lockKey("saltgate in " + schema) }

func (s Secret) proof() (int32, error) {
	key, err := s.Key("proof among replicas")
	return lockKey(string(key)), err
}

func sameSecret(ctx context.Context, conn *pgx.Conn, space, proof int32) error {
	var others int
	err := conn.QueryRow(ctx, `SELECT COUNT(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE d.datname = current_database() AND locktype = 'advisory'
		AND classid::bigint = $1 AND objid::bigint <> $2`, space^1, proof).Scan(&others)
	if err == nil && others > 0 {
		err = errors.New("a running replica has another secret; give all of them the same --secret-file")
	}
	return err
}

// watch follows the server until stop is called. It calls lost each time that the server is gone.
func (m *monitor) watch(lost func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	m.stop = func() { cancel(); running.Wait() }
	running.Go(func() {
		for connected := true; connected; {
			err := m.ping(ctx)
			if ctx.Err() != nil {
				return
			}
			m.down.Store(true)
			m.log.Error("the database cannot be reached", "error", err)
			for open := range m.sockets.Range {
				_ = open.(*socket).Close() //nolint:forcetypeassert // The map holds nothing else.
			}
			lost()
			connected = m.reconnect(ctx, err)
		}
	})
}

// ping pings the server until the connection has failed or ctx has ended, and then closes the connection.
func (m *monitor) ping(ctx context.Context) error {
	defer m.conn.Close(ctx)
	for {
		// Nothing notifies this connection. The wait ends early only if the server closes it.
		waiting, cancel := context.WithTimeout(ctx, pingEvery)
		err := m.conn.PgConn().WaitForNotification(waiting)
		cancel()
		if m.conn.IsClosed() {
			return err
		}
		pinging, cancel := context.WithTimeout(ctx, serverTimeout)
		err = m.conn.Ping(pinging)
		cancel()
		if err != nil {
			return err
		}
	}
}

// reconnect reports false if ctx has ended first.
func (m *monitor) reconnect(ctx context.Context, last error) bool {
	for ctx.Err() == nil {
		err := m.connect(ctx)
		if err == nil {
			m.down.Store(false)
			m.log.Info("the database is back")
			return true
		}
		if err.Error() != last.Error() && ctx.Err() == nil {
			m.log.Warn("the database still cannot be used", "error", err)
		}
		last = err
		time.Sleep(reconnectEvery)
	}
	return false
}

func (m *monitor) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if m.down.Load() {
		return nil, errDown
	}
	conn, err := m.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, &m.sockets}
	m.sockets.Store(s, nil)
	return s, nil
}

type socket struct {
	net.Conn
	open *sync.Map
}

func (s *socket) Close() error {
	s.open.Delete(s)
	return s.Conn.Close()
}
