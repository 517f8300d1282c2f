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

// presence is one lasting connection. Its advisory locks tell other processes that this one uses the database,
// and its pings tell this one when the server is gone, so that no request has to wait to find that out.
type presence struct {
	config *pgx.ConnConfig
	shared bool
	// proof stands for the secret, and tells nothing of it.
	proof int32
	log   *slog.Logger
	// space keeps the locks apart from those of an installation in another schema.
	space int32
	conn  *pgx.Conn

	down atomic.Bool
	// sockets holds those of the pool, to be closed when the server is gone.
	sockets sync.Map
	leave   func()
}

func enter(ctx context.Context, config *pgx.ConnConfig, o Options) (*presence, error) {
	proof, err := o.Secret.proof()
	if err != nil {
		return nil, err
	}
	p := &presence{config: config, shared: o.Shared, proof: proof, log: o.Log}
	return p, p.connect(ctx)
}

func (p *presence) connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(2+len(p.config.Fallbacks))*p.config.ConnectTimeout)
	defer cancel()
	p.conn, err = pgx.ConnectConfig(ctx, p.config)
	if err != nil {
		return err
	}
	schema, err := suitable(ctx, p.conn)
	if err == nil && p.space == 0 {
		p.space = lockSpace(schema)
	}
	if err == nil {
		err = p.claim(ctx)
	}
	if err != nil {
		_ = p.conn.Close(ctx) // The first failure is the one to tell.
	}
	return err
}

// suitable checks that saltgate can keep its tables on the server, and gives their schema.
func suitable(ctx context.Context, conn *pgx.Conn) (schema string, err error) {
	var version int
	var encoding string
	err = conn.QueryRow(ctx, `SELECT COALESCE(current_schema(), ''), current_setting('server_version_num')::int / 10000, current_setting('server_encoding')`).
		Scan(&schema, &version, &encoding)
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

// claim takes the locks. The server drops them if the pings stop, and lets go of those of a killed process in a moment.
func (p *presence) claim(ctx context.Context) error {
	lock := map[bool]string{false: "pg_advisory_lock", true: "pg_advisory_lock_shared"}[p.shared]
	_, err := p.conn.Exec(ctx, fmt.Sprintf(`SET idle_session_timeout = '15s'; SET lock_timeout = '2s';
		SELECT %s(%d, %d), pg_advisory_lock_shared(%d, %d)`, lock, p.space, lockKey("presence"), p.space^1, p.proof))
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "55P03" {
		return errors.New("another saltgate is using the database; replicas must all have --redis")
	} else if err != nil {
		return err
	}
	return sameSecret(ctx, p.conn, p.space, p.proof)
}

func lockSpace(schema string) int32 { return lockKey("saltgate in " + schema) }

func (s Secret) proof() (int32, error) {
	key, err := s.Key("proof among replicas")
	return lockKey(string(key)), err
}

func sameSecret(ctx context.Context, conn *pgx.Conn, space, proof int32) error {
	var others int
	err := conn.QueryRow(ctx, `SELECT COUNT(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE d.datname = current_database() AND locktype = 'advisory' AND classid::bigint = $1 AND objid::bigint <> $2`, space^1, proof).Scan(&others)
	if err == nil && others > 0 {
		err = errors.New("a running replica has another secret; give all of them the same --secret-file")
	}
	return err
}

// watch follows the server until leave is called. It calls lost each time that the server is gone.
func (p *presence) watch(lost func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	p.leave = func() { cancel(); running.Wait() }
	running.Go(func() {
		for connected := true; connected; {
			err := p.attend(ctx)
			if ctx.Err() != nil {
				return
			}
			p.down.Store(true)
			p.log.Error("the database cannot be reached", "error", err)
			for open := range p.sockets.Range {
				_ = open.(*socket).Close() //nolint:forcetypeassert // The map holds nothing else.
			}
			lost()
			connected = p.reconnect(ctx, err)
		}
	})
}

// attend returns when the connection has failed or ctx has ended, and closes it.
func (p *presence) attend(ctx context.Context) error {
	defer p.conn.Close(ctx)
	for {
		// Nothing notifies this connection. The wait ends early only if the server closes it.
		waiting, cancel := context.WithTimeout(ctx, pingEvery)
		err := p.conn.PgConn().WaitForNotification(waiting)
		cancel()
		if p.conn.IsClosed() {
			return err
		}
		pinging, cancel := context.WithTimeout(ctx, patience)
		err = p.conn.Ping(pinging)
		cancel()
		if err != nil {
			return err
		}
	}
}

// reconnect reports false if ctx has ended first.
func (p *presence) reconnect(ctx context.Context, last error) bool {
	for ctx.Err() == nil {
		err := p.connect(ctx)
		if err == nil {
			p.down.Store(false)
			p.log.Info("the database is back")
			return true
		}
		if err.Error() != last.Error() && ctx.Err() == nil {
			p.log.Warn("the database still cannot be used", "error", err)
		}
		last = err
		time.Sleep(reconnectEvery)
	}
	return false
}

func (p *presence) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if p.down.Load() {
		return nil, errDown
	}
	conn, err := p.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, &p.sockets}
	p.sockets.Store(s, nil)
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
