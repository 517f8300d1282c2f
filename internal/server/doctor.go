package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/handlers/saltapi"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/server/doctor"
	"github.com/saltgate/saltgate/normalize"
)

// checkTimeout bounds each check.
const checkTimeout = 2 * time.Minute

// diagnosis is a gateway that is opened on a scratch folder, alone, and never runs.
type diagnosis struct {
	*Gateway
	// given are the settings that serve would have.
	given  Settings
	linked bool
	clocks doctor.Clocks
	report Reporter
}

// Reporter takes the result of one of doctor's checks.
type Reporter func(check string, result doctor.Result)

// Diagnose checks what serve would need under these settings, and reports each result as it comes.
// It leaves the data folder, Redis and the database as they are.
func Diagnose(ctx context.Context, settings Settings, log *slog.Logger, report Reporter) (err error) {
	scratch := settings
	scratch.StoreSettings, scratch.ClusterSettings = StoreSettings{}, ClusterSettings{}
	scratch.DataDir, err = os.MkdirTemp("", "saltgate-doctor-")
	if err != nil {
		return err
	}
	e := &diagnosis{Gateway: newGateway(ctx, scratch, log), given: settings, report: report}
	defer func() { err = errors.Join(err, ctx.Err(), e.close(), os.RemoveAll(scratch.DataDir)) }()
	linkErr := e.connect(ctx)
	if err := e.openStore(ctx); err != nil {
		return err
	}
	if linkErr != nil {
		report("master", doctor.NoLink(linkErr, settings.Upstream != ""))
	}
	if err := e.checkSalt(ctx); err != nil {
		return err
	}
	e.checkLinked(ctx, "settings", func(ctx context.Context) doctor.Result { return doctor.Settings(e.openIdle(ctx)) })
	e.check(ctx, "tls", e.checkTLS)
	e.check(ctx, "redis", func(ctx context.Context) doctor.Result {
		return doctor.Redis(ctx, cluster.Options{URL: settings.Redis, CAFile: settings.RedisCA, Log: log}, &e.clocks)
	})
	e.check(ctx, "database", e.checkDatabase)
	report("clocks", e.clocks.Compare())
	return nil
}

func (e *diagnosis) check(ctx context.Context, name string, run func(context.Context) doctor.Result) {
	bounded, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	result := run(bounded)
	if ctx.Err() == nil {
		e.report(name, result)
	}
}

func (e *diagnosis) checkLinked(ctx context.Context, name string, run func(context.Context) doctor.Result) {
	if e.linked {
		e.check(ctx, name, run)
	} else {
		e.report(name, doctor.Skip("it needs the master's configuration"))
	}
}

// connect opens the link, without waiting for ever for a salt-api that is down.
func (e *diagnosis) connect(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(e.settings.MasterTimeout.Abs(), defaultMasterTimeout))
	defer cancel()
	err := doctor.Dial(ctx, e.settings.Upstream)
	if err == nil {
		err = e.openLink(ctx)
	}
	e.linked = err == nil
	if e.linked {
		e.link = timedLink{e.link, &e.clocks}
	} else {
		e.config = config.NewSource(&config.Master{Remote: true})
	}
	return err
}

func (e *diagnosis) checkSalt(ctx context.Context) error {
	var listening sync.WaitGroup
	listenCtx, stop := context.WithCancel(ctx)
	defer listening.Wait()
	defer stop()
	listen := sync.OnceFunc(func() { listening.Go(func() { e.bus.Run(listenCtx, e.link) }) })
	salt := runnersOnly{unindexedRunner{e.Gateway, listen}}
	fileServer, err := files.NewServer(ctx, files.Options{DB: e.db, Config: e.config, Reader: salt, Log: e.log})
	if err != nil {
		return err
	}
	if e.linked {
		e.check(ctx, "master", func(ctx context.Context) doctor.Result { return doctor.Master(ctx, e.config, e.link, salt) })
	}
	m := e.config.Current()
	e.checkLinked(ctx, "sockets", func(context.Context) doctor.Result { return doctor.Sockets(m) })
	e.checkLinked(ctx, "clients", func(context.Context) doctor.Result { return doctor.Clients(m) })
	e.checkLinked(ctx, "eauth", func(context.Context) doctor.Result {
		return doctor.Eauth(m, link.Token{Name: e.settings.UpstreamUser, Eauth: e.settings.UpstreamEauth})
	})
	e.checkLinked(ctx, "job cache", func(ctx context.Context) doctor.Result { return doctor.JobCache(ctx, m, salt) })
	e.checkLinked(ctx, "files", func(ctx context.Context) doctor.Result { return doctor.Files(ctx, m, fileServer) })
	return fileServer.Close()
}

// openIdle opens the services and the handlers as serve does, so that the same code judges their settings.
func (e *diagnosis) openIdle(ctx context.Context) error {
	for _, open := range e.services() {
		if err := open(ctx); err != nil {
			return err
		}
	}
	cherrypy := e.localSettings().Map("rest_cherrypy").Clone()
	cherrypy.Delete("log_access_file") // Opening them would create them, perhaps for the wrong user.
	cherrypy.Delete("log_error_file")
	var err error
	e.saltAPI, err = saltapi.New(ctx, saltapi.Options{Settings: cherrypy, Log: e.log})
	if err != nil {
		return err
	}
	_, err = e.handler()
	return err
}

func (e *diagnosis) checkTLS(context.Context) doctor.Result {
	s := e.given
	found, err := s.resolve(e.localSettings().Map("rest_cherrypy"))
	return doctor.TLS(doctor.Endpoint{
		Address: found.address, Keeper: found.tls, Err: err, Proxied: len(s.TrustedProxies) > 0, PublicURL: s.PublicURL,
	}, time.Now())
}

func (e *diagnosis) checkDatabase(ctx context.Context) doctor.Result {
	o, err := e.storeOptions(e.given)
	if err != nil {
		return doctor.StoreSettings(err)
	}
	// The scratch database has the formats that this saltgate writes. If it cannot be read, no format counts as too new.
	ours, _ := store.Inspect(ctx, store.Options{Dir: e.settings.DataDir})
	return doctor.Database(ctx, o, ours.Formats, &e.clocks)
}

// timedLink reads the master's clock from the jid of a runner.
type timedLink struct {
	link.Link
	clocks *doctor.Clocks
}

func (l timedLink) Runner(ctx context.Context, as link.Identity, call link.Call) (string, error) {
	asked := time.Now()
	jid, err := l.Link.Runner(ctx, as, call)
	if started, ok := normalize.JIDTime(jid); ok && call.Fun == "salt.cmd" {
		l.clocks.Note("the master", asked, started)
	}
	return jid, err
}

// runnersOnly is a reader that asks nothing of a minion.
type runnersOnly struct{ unindexedRunner }

var errRunnersOnly = api.Unsupported.Errorf("doctor calls runners alone")

func (runnersOnly) ReadWheel(context.Context, link.Call) (any, error) { return nil, errRunnersOnly }

func (runnersOnly) ReadMinion(context.Context, string, link.Call) (any, error) {
	return nil, errRunnersOnly
}
