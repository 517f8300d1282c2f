package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// configMaxAge is long, since each reading puts the whole configuration on the bus and in the job cache.
	configMaxAge = 15 * time.Minute
	startPause   = 2 * time.Second
	// releaseInterval is how often Follow looks at the release that saltgate has learned. That asks the master nothing.
	releaseInterval = 250 * time.Millisecond
)

// Config gives the master's configuration, which Follow keeps fresh.
func (l *Link) Config() *config.Source { return l.source }

// release gives the master's release. It is not known at the first reading of the configuration.
func (l *Link) release() release.Release {
	if l.source == nil {
		return release.Release{}
	}
	return l.source.Current().Release
}

// Follow reads the configuration again when the master has become another release, and when it is old and a login
// is used, until ctx ends. Otherwise an idle gateway reads nothing. After a failure the last good configuration stays.
func (l *Link) Follow(ctx context.Context) {
	ticker := time.NewTicker(releaseInterval)
	defer ticker.Stop()
	// readUnder is the release whose configuration is held. The first one to be learned is that of Open's reading.
	var readUnder release.Release
	var retryAt time.Time
	staleAt := time.Now().Add(configMaxAge)
	for {
		stale := false
		select {
		case <-ctx.Done():
			return
		case <-l.inUse:
			stale = time.Now().After(staleAt)
		case <-ticker.C:
		}
		running := l.release()
		if !readUnder.Known() {
			readUnder = running
		}
		due := stale || running != readUnder
		if !due || time.Now().Before(retryAt) {
			continue
		}
		m, err := l.readConfig(ctx)
		if err != nil {
			l.options.Log.Error("the master's configuration cannot be read; keeping the last good one", "error", err)
			retryAt = time.Now().Add(time.Minute)
			continue
		}
		l.source.Set(m)
		readUnder, staleAt = running, time.Now().Add(configMaxAge)
	}
}

func (l *Link) readConfig(ctx context.Context) (*config.Master, error) {
	result, err := l.Wheel(ctx, link.Self(), link.Call{Fun: "config.values"})
	if err != nil {
		return nil, err
	}
	if !result.Success || value.AsMap(result.Return) == nil {
		return nil, errors.New("the wheel function config.values failed; the master's log has the cause")
	}
	return config.FromOpts(value.AsMap(result.Return))
}

// awaitConfig tries until salt-api and the master are up. It gives up at once on an error that waiting cannot fix.
func (l *Link) awaitConfig(ctx context.Context) (*config.Master, error) {
	for {
		m, err := l.readConfig(ctx)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, fmt.Errorf("%w (--upstream-ca names the certificates to trust)", err)
		}
		if !errors.Is(err, api.MasterUnavailable) || errors.Is(err, http.ErrSchemeMismatch) {
			return m, err
		}
		l.options.Log.Warn("waiting for salt-api", "upstream", l.root, "error", err)
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(startPause):
		}
	}
}

// resendsAfter tells how long salt-api waits for the master before it sends a runner or wheel call again.
// No field of a request changes that, in the asynchronous clients either.
func resendsAfter(m *config.Master) (after time.Duration, resends bool) {
	after = time.Minute
	if seconds, _ := value.Number(m.Opts.Get("request_channel_timeout")); seconds > 0 {
		after = time.Duration(seconds * float64(time.Second))
	}
	tries, set := value.Number(m.Opts.Get("request_channel_tries"))
	return after, !set || tries > 1
}
