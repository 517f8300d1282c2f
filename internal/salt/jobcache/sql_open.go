package jobcache

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/saltgate/saltgate/internal/platform/certs"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
)

func openMySQL(m *config.Master, cache normalize.Cache) (Reader, error) {
	s := settings{master: m, prefix: "mysql", defaults: map[string]string{
		"host": "salt", "port": "3306", "user": "salt", "pass": "salt", "db": "salt",
	}}
	// This returner alone reads the word "none" as no value.
	get := func(name string) string {
		if text := s.get(name); !strings.EqualFold(text, "none") {
			return text
		}
		return ""
	}
	options := mysql.NewConfig()
	options.Net, options.Addr = "tcp", s.address()
	options.User, options.Passwd, options.DBName = get("user"), get("pass"), get("db")
	options.Timeout = connectTimeout
	options.InterpolateParams = true
	options.Logger = &mysql.NopLogger{}
	ca, cert, key := get("ssl_ca"), get("ssl_cert"), get("ssl_key")
	if s.err != nil {
		return nil, s.err
	}
	var err error
	options.TLS, err = mysqlTLS(ca, cert, key)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(options)
	if err != nil {
		return nil, fmt.Errorf("the settings of mysql: %w", err)
	}
	return rowReader{&sqlCache{
		name: cache.Name, db: pooled(sql.OpenDB(connector)), placeholder: func(int) string { return "?" },
		loadColumns: "`load`", returnColumn: "full_ret",
	}, cache}, nil
}

// mysqlTLS is nil when no file is named, as Salt then connects in clear.
func mysqlTLS(ca, cert, key string) (secure *tls.Config, err error) {
	if ca != "" || cert != "" {
		secure = &tls.Config{}
	}
	if ca != "" {
		secure.RootCAs, err = (certs.File{Setting: "mysql.ssl_ca", Path: ca}).Roots()
		if err != nil {
			return nil, err
		}
	}
	if cert != "" {
		pair, err := certs.Files{
			Cert: certs.File{Setting: "mysql.ssl_cert", Path: cert},
			Key:  certs.File{Setting: "mysql.ssl_key", Path: key},
		}.Pair()
		if err != nil {
			return nil, err
		}
		secure.Certificates = []tls.Certificate{*pair}
	}
	return secure, nil
}

func openPostgres(m *config.Master, cache normalize.Cache) (Reader, error) {
	reader := &sqlCache{
		name: cache.Name, placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
		loadColumns: "load::text", returnColumn: "full_ret::text",
	}
	s := settings{master: m, prefix: "returner." + cache.Name, defaults: map[string]string{
		"host": "localhost", "port": "5432", "user": "salt", "pass": "salt", "passwd": "salt", "db": "salt",
	}}
	password, secure := "passwd", []string(nil)
	switch cache.Name {
	case "pgjsonb":
		password, secure = "pass", []string{"sslmode", "sslcert", "sslkey", "sslrootcert"}
		if s.get("sslcrl") != "" {
			return nil, indirectError("returner.pgjsonb.sslcrl is set")
		}
	case "postgres_local_cache":
		s.prefix, s.defaults = "master_job_cache.postgres", nil
		reader.loadColumns, reader.returnColumn = "cmd, fun, arg, tgt, tgt_type, username, kwargs", `"return"`
		reader.loadFields, reader.keep = []string{"cmd", "fun", "arg", "tgt", "tgt_type", "user", "kwargs"}, m.KeepJobs
	}
	query := url.Values{"connect_timeout": {strconv.Itoa(int(connectTimeout.Seconds()))}, "dbname": {s.get("db")}}
	for _, name := range append(secure, "host", "port", "user") {
		if text := s.get(name); text != "" {
			query.Set(name, text)
		}
	}
	// The password stays out of the URL, which an error would quote.
	secret := s.get(password)
	if s.err != nil {
		return nil, s.err
	}
	options, err := pgx.ParseConfig("postgres://?" + strings.ReplaceAll(query.Encode(), "+", "%20"))
	if err != nil {
		return nil, fmt.Errorf("the settings of %s: %w", s.prefix, err)
	}
	// Unnamed statements also pass through a connection pooler.
	options.Password, options.DefaultQueryExecMode = secret, pgx.QueryExecModeExec
	reader.db = pooled(stdlib.OpenDB(*options))
	return rowReader{reader, cache}, nil
}

// pooled leaves the server's connections to the master, which needs one for each return.
func pooled(db *sql.DB) *sql.DB {
	db.SetMaxOpenConns(2)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}
