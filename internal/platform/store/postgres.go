package store

import (
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
)

const (
	defaultConnections = 16
	// serverTimeout is how long a server may take to accept a connection or answer a ping, before it counts as down.
	serverTimeout = 5 * time.Second
)

// sessionSettings are those of the pool's connections. The idle timeout and the keepalives free the locks of a replica
// that has frozen or lost its network. The lock timeout is short for the sake of withConn, and a transaction sets its own.
// The second line keeps the planner to plain index scans, which a LIMIT ends early, however wrong its guess at a job's size.
const sessionSettings = `SET idle_in_transaction_session_timeout = '20s'; SET lock_timeout = '10ms';
	SET jit = off; SET enable_bitmapscan = off; SET random_page_cost = 1.1;
	SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3`

var errDown = api.Unavailable.Errorf("saltgate's database cannot be reached")

// postgres is a database on a server.
type postgres struct {
	pool    *pgxpool.Pool
	monitor *monitor
	local   *DB
	// lanes maps each name to its *lane.
	lanes sync.Map
	// retries bounds the connections of statements that have met a lock.
	retries *semaphore.Weighted
}

// parseURL gives no text of the URL in its error, as a password that was not escaped may be anywhere in it.
func parseURL(url string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("the URL must be like postgres://USER:PASSWORD@HOST:5432/NAME")
	}
	config, err := pgxpool.ParseConfig(url)
	if certificate, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, certificate
	}
	if err != nil || splitsPassword(rest) {
		return nil, errors.New("the URL cannot be read; check its port and parameters, " +
			"and write @, /, ? and % in a password as %40, %2F, %3F and %25")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = serverTimeout
	}
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "saltgate"
	}
	return config, nil
}

// splitsPassword reports whether a part of a password may be read as the host or the database, and so show in an error.
func splitsPassword(afterScheme string) bool {
	place, _, _ := strings.Cut(afterScheme, "?")
	host, name, hasName := strings.Cut(place, "/")
	if strings.Count(host, "@") > 1 || strings.Contains(name, "@") {
		return true
	}
	// A ? in the password puts the @ among the parameters.
	return !hasName && !strings.Contains(host, "@") && strings.Contains(afterScheme, "@")
}

func openPostgres(ctx context.Context, o Options, local *DB) (_ *postgres, err error) {
	config, err := parseURL(o.URL)
	if err != nil {
		return nil, err
	}
	p := &postgres{local: local, retries: semaphore.NewWeighted(int64(max(config.MaxConns/4, 1)))}
	p.monitor, err = openMonitor(ctx, config.ConnConfig.Copy(), o)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DialFunc = p.monitor.dial
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	p.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, errors.Join(err, p.monitor.conn.Close(ctx))
	}
	p.monitor.watch(p.pool.Reset)
	return p, nil
}

func (p *postgres) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if p.monitor.down.Load() {
		return nil, errDown
	}
	conn, err := p.pool.Acquire(ctx)
	if err != nil && ctx.Err() == nil {
		p.monitor.log.Warn("no connection to the database", "error", err)
		return nil, errDown
	}
	return conn, err
}

func (p *postgres) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	var afterRows error
	err := p.withConn(ctx, func(conn *pgxpool.Conn) error {
		rows, err := conn.Query(ctx, query, escapeAll(args)...)
		if err != nil {
			return explain(ctx, conn, err)
		}
		delivered := false
		err = explain(ctx, conn, eachRow(rows, func(row Scanner) error {
			delivered = true
			return fn(row)
		}))
		if delivered { // Another attempt would give fn the same rows twice.
			afterRows = err
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return afterRows
}

// exec is always durable, as far as the server's synchronous_commit says.
func (p *postgres) exec(ctx context.Context, _ bool, query string, args []any) (changed int64, err error) {
	// An attempt does not end with the context, as the write could still happen and nobody would know.
	uncancelled := context.WithoutCancel(ctx)
	err = p.withConn(ctx, func(conn *pgxpool.Conn) error {
		tag, err := conn.Exec(uncancelled, query, escapeAll(args)...)
		changed = tag.RowsAffected()
		return explain(uncancelled, conn, err)
	})
	return changed, err
}

// PostgreSQL's error codes.
const lockNotAvailable, programLimitExceeded = "55P03", "54000"

// isOutage reports whether an error code is about the server and not the query. The prefixes stand for lacking resources,
// an operator's action, failing storage (two), a read-only standby, and a transaction that the server rolled back.
func isOutage(code string) bool {
	prefixes := []string{"53", "57", "58", "XX", "25006", "40"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(code, prefix) })
}

// explain turns a failure of the server or the connection, as against that of a query, into api.Unavailable.
func explain(ctx context.Context, conn *pgxpool.Conn, err error) error {
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case conn.Conn().IsClosed():
		return errDown
	case fromServer && failure.Code == lockNotAvailable:
		return errLocked
	case fromServer && isOutage(failure.Code):
		return api.Unavailable.Errorf("saltgate's database cannot be used: %s", failure.Message)
	case fromServer && failure.Code == programLimitExceeded:
		return api.TooLarge.Errorf("a name is too long for the database")
	}
	return err
}

// lockKey gives one half of an advisory lock's key.
func lockKey(name string) int32 { return int32(crc32.ChecksumIEEE([]byte(name)) >> 1) }

func (p *postgres) migrator(context.Context) (*sql.DB, func() error, error) {
	db := stdlib.OpenDB(*p.monitor.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1, $2)`, p.monitor.space, lockKey("migrations"))
		return err
	}))
	db.SetMaxOpenConns(1)
	return db, db.Close, nil
}

func (p *postgres) close() error {
	p.pool.Close() // The monitor still runs, and ends the queries that a silent server would hold for ever.
	p.monitor.stop()
	return p.local.Close()
}
