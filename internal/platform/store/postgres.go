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

	"github.com/saltgate/saltgate/api"
)

const (
	defaultConnections = 16
	// patience is how long a server may take to accept a connection or answer a ping, before it counts as down.
	patience = 5 * time.Second
)

// sessionSettings free the locks of a replica that has frozen or lost its network.
// The rest keep the planner to plain index scans, which a LIMIT ends early, however wrong its guess at a job's size.
const sessionSettings = `SET idle_in_transaction_session_timeout = '20s'; SET lock_timeout = '30s';
	SET jit = off; SET enable_bitmapscan = off; SET random_page_cost = 1.1;
	SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3`

var errDown = api.Unavailable.Errorf("saltgate's database cannot be reached")

// postgres is a database on a server.
type postgres struct {
	pool     *pgxpool.Pool
	presence *presence
	local    *DB
	// lanes holds a turn for each lane, so that only one of its transactions takes up a connection.
	lanes sync.Map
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
		return nil, errors.New("the URL cannot be read; check its port and parameters, and write @, /, ? and % in a password as %40, %2F, %3F and %25")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultConnections
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = patience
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
	return strings.Count(host, "@") > 1 || strings.Contains(name, "@") || !hasName && !strings.Contains(host, "@") && strings.Contains(afterScheme, "@")
}

func openPostgres(ctx context.Context, o Options, local *DB) (_ *postgres, err error) {
	config, err := parseURL(o.URL)
	if err != nil {
		return nil, err
	}
	p := &postgres{local: local}
	p.presence, err = enter(ctx, config.ConnConfig.Copy(), o)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DialFunc = p.presence.dial
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	p.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, errors.Join(err, p.presence.conn.Close(ctx))
	}
	p.presence.watch(p.pool.Reset)
	return p, nil
}

func (p *postgres) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if err := p.check(ctx); err != nil {
		return nil, err
	}
	conn, err := p.pool.Acquire(ctx)
	if err != nil && ctx.Err() == nil {
		p.presence.log.Warn("no connection to the database", "error", err)
		return nil, errDown
	}
	return conn, err
}

func (p *postgres) each(ctx context.Context, fn func(Scanner) error, query string, args []any) error {
	conn, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	rows, err := conn.Query(ctx, query, escapeAll(args)...)
	if err == nil {
		err = eachRow(rows, fn)
	}
	return explain(ctx, conn, err)
}

// exec is always durable, as far as the server's synchronous_commit says.
func (p *postgres) exec(ctx context.Context, _ bool, query string, args []any) (int64, error) {
	conn, err := p.acquire(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Release()
	// A write that was given up could still happen, and nobody would know.
	ctx = context.WithoutCancel(ctx)
	tag, err := conn.Exec(ctx, query, escapeAll(args)...)
	return tag.RowsAffected(), explain(ctx, conn, err)
}

// explain turns a failure of the server or the connection, as against that of a query, into api.Unavailable.
func explain(ctx context.Context, conn *pgxpool.Conn, err error) error {
	// The classes of lacking resources, an operator's doing, and failing storage; a standby; a lock that is not given up.
	passing := []string{"53", "57", "58", "XX", "25006", "55P03", "40"}
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case conn.Conn().IsClosed():
		return errDown
	case fromServer && slices.ContainsFunc(passing, func(code string) bool { return strings.HasPrefix(failure.Code, code) }):
		return api.Unavailable.Errorf("saltgate's database cannot be used: %s", failure.Message)
	case fromServer && failure.Code == "54000":
		return api.TooLarge.Errorf("a name is too long for the database")
	}
	return err
}

// lockKey gives one half of an advisory lock's key.
func lockKey(name string) int32 { return int32(crc32.ChecksumIEEE([]byte(name)) >> 1) }

func (p *postgres) migrator(context.Context) (*sql.DB, func() error, error) {
	db := stdlib.OpenDB(*p.presence.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1, $2)`, p.presence.space, lockKey("migrations"))
		return err
	}))
	db.SetMaxOpenConns(1)
	return db, db.Close, nil
}

func (p *postgres) check(context.Context) error {
	if p.presence.down.Load() {
		return errDown
	}
	return nil
}

func (p *postgres) close() error {
	p.pool.Close() // The watch still runs, and ends the queries that a silent server would hold for ever.
	p.presence.leave()
	return p.local.Close()
}
