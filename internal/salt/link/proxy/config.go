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
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/internal/salt/release"
)

const (
	// configMaxAge is long, since each reading leaves a job in the master's cache.
	configMaxAge = 15 * time.Minute
	// recheckAfter is the age from which the configuration is read again if there is reason to think it has changed.
	recheckAfter = 5 * time.Second
	startPause   = 2 * time.Second
	// releaseInterval is how often Follow looks at the release that saltgate has learned. That asks the master nothing.
	releaseInterval = 250 * time.Millisecond
)

var errResends = api.Unsupported.Errorf("nothing was sent, as salt-api would run a runner or wheel call again if the "+
	"master were slow to answer; add the line `%s` to the master's configuration, and restart salt-api and salt-master",
	config.ResendLine)

// Config gives the master's configuration, which Follow keeps fresh.
func (l *Link) Config() *config.Source { return l.source }

// release gives the master's release. It is not known at the first reading of the configuration.
func (l *Link) release() release.Release {
	if l.source == nil {
		return release.Release{}
	}
	return l.source.Current().Release
}

// Follow reads the configuration again when the master may have restarted or has become another release, and when it
// is old, until ctx ends. A user whose rights were taken away keeps them for reads until then.
// After a failure the last good configuration stays.
func (l *Link) Follow(ctx context.Context) {
	ticker := time.NewTicker(releaseInterval)
	defer ticker.Stop()
	// readUnder is the release whose configuration is held. The first one to be learned is that of Open's reading.
	var readUnder release.Release
	var retryAt time.Time
	mayHaveRestarted := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.connected:
			mayHaveRestarted = mayHaveRestarted || l.configAge() > recheckAfter
		case <-ticker.C:
		}
		running := l.release()
		if !readUnder.Known() {
			readUnder = running
		}
		due := mayHaveRestarted || l.configAge() > configMaxAge || running != readUnder
		if !due || time.Now().Before(retryAt) {
			continue
		}
		if err := l.refreshConfig(ctx); err != nil {
			l.options.Log.Error("the master's configuration cannot be read; keeping the last good one", "error", err)
			retryAt = time.Now().Add(time.Minute)
			continue
		}
		readUnder, mayHaveRestarted = running, false
	}
}

func (l *Link) configAge() time.Duration { return time.Since(*l.configReadAt.Load()) }

// refreshConfig reads the configuration again. Callers that ask at once share one reading.
func (l *Link) refreshConfig(ctx context.Context) error {
	_, err, _ := l.configReading.Do("", func() (any, error) {
		m, err := l.readConfig(ctx)
		if err == nil {
			l.source.Set(m)
		}
		return nil, err
	})
	return err
}

func (l *Link) readConfig(ctx context.Context) (*config.Master, error) {
	low := protocol.Arguments(link.Call{Arg: []any{"slsutil.renderer"}, Kwarg: config.ReportKeywords()})
	low.Set("fun", "salt.cmd")
	answer, err := l.runToEnd(ctx, low)
	if err != nil {
		return nil, err
	}
	result, err := resultIn(answer, low)
	if err != nil {
		return nil, err
	}
	m, err := config.FromReport(result.Get("return"))
	if err == nil {
		l.configReadAt.Store(new(time.Now()))
	}
	return m, err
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

// refuseResend refuses a runner or wheel call that salt-api might send twice. The operator may have just mended that.
func (l *Link) refuseResend(ctx context.Context) error {
	if l.source.Current().Resends() && l.configAge() > recheckAfter {
		if err := l.refreshConfig(ctx); err != nil {
			return err
		}
	}
	if l.source.Current().Resends() {
		return errResends
	}
	return nil
}
