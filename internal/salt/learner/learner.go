// Package learner asks the running master for its release, at the start and after each of the master's restarts,
// and puts the answer in the configuration. It depends on config, link, release and store.
package learner

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// The first answer can be fired before a busy master has accepted our socket, so the first try is short.
	firstTimeout, maxTimeout = 10 * time.Second, time.Minute
	// Each try may leave a job on the master, so the pause between them grows.
	firstPause, maxPause = 100 * time.Millisecond, time.Minute
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the package's table up to date.
func Migrate(ctx context.Context, db *store.DB) error { return db.Migrate(ctx, "release", migrations) }

// Runner runs a runner under saltgate's own identity.
type Runner interface {
	ReadRunner(ctx context.Context, call link.Call) (any, error)
}

// Ask asks the master for its release, once.
func Ask(ctx context.Context, salt Runner) (release.Release, error) {
	version, err := salt.ReadRunner(ctx, link.Call{Fun: "salt.cmd", Arg: []any{normalize.VersionFunction}})
	if err != nil {
		return release.Release{}, err
	}
	return release.Parse(value.Str(version))
}

// Options are all required.
type Options struct {
	Config *config.Source
	DB     *store.DB
	Master Runner
	Log    *slog.Logger
}

// Learner listens to the bus, since a master that restarts closes it. It is safe for concurrent use.
type Learner struct {
	Options
	// proxied is set on the proxy link. salt-api ends its stream at any event with bytes, so there a lost bus is
	// seldom a restart. The master is asked again, but its last answer holds meanwhile, and no request is cancelled.
	proxied bool
	// connections carries the context of the bus's present connection to Run.
	connections chan context.Context

	mu            sync.Mutex
	endConnection context.CancelFunc
	// failure is why the last question got no answer.
	failure error
}

// Open starts from the release that was last stored. The caller must call Run, and subscribe it to the bus.
func Open(ctx context.Context, o Options) (*Learner, error) {
	if err := Migrate(ctx, o.DB); err != nil {
		return nil, err
	}
	stored, err := store.All(ctx, o.DB, store.Column[string], `SELECT version FROM master_release`)
	if err != nil {
		return nil, err
	}
	for _, version := range stored {
		last, _ := release.Parse(version) // The master is asked in any case.
		o.Config.SetRelease(last)
	}
	o.Config.ExpectRelease()
	return &Learner{
		Options: o, proxied: o.Config.Current().Remote, connections: make(chan context.Context, 1), endConnection: func() {},
	}, nil
}

// Connected implements link.Listener.
func (l *Learner) Connected() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.lastAnswerHolds() {
		l.Config.ExpectRelease()
	}
	connection, end := context.WithCancel(context.Background())
	l.endConnection, l.failure = end, nil
	select {
	case <-l.connections: // It has ended before Run took it.
	default:
	}
	l.connections <- connection
}

// Disconnected implements link.Listener.
func (l *Learner) Disconnected(error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endConnection()
	if !l.lastAnswerHolds() {
		l.Config.DoubtRelease()
	}
}

func (l *Learner) lastAnswerHolds() bool { return l.proxied && l.Config.ReleaseConfirmed() }

// Event implements link.Listener.
func (*Learner) Event(link.Event) {}

// Run asks once for each connection of the bus, until ctx ends.
func (l *Learner) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case connection := <-l.connections:
			l.learn(ctx, connection)
		}
	}
}

// learn asks until the master answers, or the connection ends.
func (l *Learner) learn(ctx, connection context.Context) {
	timeout, pause := firstTimeout, firstPause
	for ctx.Err() == nil && connection.Err() == nil {
		reported, err := l.askOnce(ctx, connection, timeout)
		changed := l.record(connection, reported, err)
		if changed {
			l.announce(ctx, reported)
		}
		if err == nil {
			return
		}
		select {
		case <-ctx.Done():
		case <-connection.Done():
		case <-time.After(pause):
		}
		timeout, pause = min(2*timeout, maxTimeout), min(2*pause, maxPause)
	}
}

func (l *Learner) askOnce(ctx, connection context.Context, timeout time.Duration) (release.Release, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !l.proxied {
		stop := context.AfterFunc(connection, cancel)
		defer stop()
	}
	return Ask(ctx, l.Master)
}

// record notes the outcome of a request for the release. It ignores that of a master that has gone meanwhile.
func (l *Learner) record(connection context.Context, reported release.Release, err error) (changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if connection.Err() != nil && !l.proxied {
		return false
	}
	l.failure = err
	return err == nil && l.Config.SetRelease(reported)
}

// announce logs a new release, and stores it.
func (l *Learner) announce(ctx context.Context, reported release.Release) {
	if caution := reported.Caution(); caution != "" {
		l.Log.Warn("the master's release is "+caution, "release", reported.String())
	} else {
		l.Log.Info("learned the master's release", "release", reported.String())
	}
	err := l.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Queue(ctx, `DELETE FROM master_release`); err != nil {
			return err
		}
		return tx.Queue(ctx, `INSERT INTO master_release VALUES ($1)`, reported.String())
	})
	if err != nil {
		l.Log.Warn("the master's release was not stored", "error", err)
	}
}

// Check describes the running master's release, and fails until the master has told it.
func (l *Learner) Check(context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.Config.ReleaseConfirmed():
		return l.Config.Current().Release.Describe(), nil
	case l.failure != nil:
		return "", fmt.Errorf("the master does not tell its release: %w", l.failure)
	}
	return "", errors.New("the master has not told its release yet")
}
