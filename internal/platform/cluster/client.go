package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/platform/certs"
)

// newClient reads the URL. Its errors never quote it, as it may hold a password.
func newClient(o Options) (*redis.Client, error) {
	parsed, err := url.Parse(o.URL)
	if err != nil || !wellFormed(parsed) {
		return nil, errors.New("the URL must look like redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS, " +
			"with signs such as / # ? in the password percent-encoded")
	}
	redis.SetLogger(debugLog{o.Log})
	if parsed.Query().Has("master_name") {
		return newSentinelClient(o)
	}
	options, err := redis.ParseURL(o.URL)
	if err != nil {
		return nil, err
	}
	options.MaxRetries, options.DialerRetries, options.DialTimeout, options.ContextTimeoutEnabled = -1, 1, Timeout, true
	if err := trust(options.TLSConfig, o.CAFile); err != nil {
		return nil, err
	}
	return redis.NewClient(options), nil
}

// wellFormed also catches a password with an unescaped / or #, part of which ends up in the path or the fragment.
func wellFormed(u *url.URL) bool {
	knownScheme := u.Scheme == "redis" || u.Scheme == "rediss"
	return knownScheme && u.Hostname() != "" && u.Fragment == "" && !strings.Contains(u.Path, "@")
}

func newSentinelClient(o Options) (*redis.Client, error) {
	options, err := redis.ParseFailoverURL(o.URL)
	if err != nil {
		return nil, err
	}
	if options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errors.New(
			"saltgate must talk to the Redis master alone: leave out replica_only, route_by_latency and route_randomly")
	}
	options.MaxRetries, options.DialerRetries, options.DialTimeout, options.ContextTimeoutEnabled = -1, 1, Timeout, true
	if err := trust(options.TLSConfig, o.CAFile); err != nil {
		return nil, err
	}
	if options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // Each server has a certificate for its own address, not the first Sentinel's.
	}
	return redis.NewFailoverClient(options), nil
}

func trust(config *tls.Config, caFile string) (err error) {
	if caFile == "" {
		return nil
	}
	if config == nil {
		return errors.New("--redis-ca is set, so the URL must start with rediss://")
	}
	config.RootCAs, err = certs.File{Setting: "--redis-ca", Path: caFile}.Roots()
	return err
}

// debugLog logs the library's messages at debug level, as an outage causes many a second.
type debugLog struct{ log *slog.Logger }

func (l debugLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
