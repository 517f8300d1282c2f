// Package server assembles the services into one server, and runs it. Each file opens one service.
package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/handlers"
	"github.com/saltgate/saltgate/handlers/saltapi"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/access/sso"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/internal/server/metrics"
	"github.com/saltgate/saltgate/normalize/value"
)

// Settings are what the operator sets. Their tags define each one's flag, variable and YAML key.
type Settings struct {
	LinkSettings    `embed:"" group:"The master"`
	ListenSettings  `embed:"" group:"The address and TLS"`
	DataDir         string `group:"Storage" placeholder:"DIR" help:"The folder for logins and the job index. Default: /var/lib/saltgate under the master's root_dir."`
	StoreSettings   `embed:"" group:"Storage"`
	ClusterSettings `embed:"" group:"Replicas"`
	AccessSettings  `embed:"" group:"Access"`
	JobSettings     `embed:"" group:"Job history"`
	FleetSettings   `embed:"" group:"Minions"`
	EventSettings   `embed:"" group:"Webhooks"`
	MetricsSettings `embed:"" group:"Metrics"`
}

// Gateway is the assembled server.
type Gateway struct {
	settings Settings
	log      *slog.Logger
	metrics  *metrics.Metrics

	config *config.Source
	// masterSettings gives the master's present settings: the same map until they change.
	masterSettings func() *value.Map
	link           link.Link
	adopter        link.Adopter
	bus            *bus.Bus
	// cluster is nil for one process.
	cluster *cluster.Cluster
	pings   singleflight.Group
	db      *store.DB
	secret  store.Secret
	clock   *retention.Clock

	trail    *audit.Trail
	auth     *auth.Service
	sso      *sso.Service
	streams  *events.Service
	jobs     *jobs.Service
	jobCache jobcache.Reader
	files    *files.Server
	fleet    *fleet.Service

	// What the services add while they are opened.
	resources []v1.Resource
	// shortcuts answer calls of the salt-api dialect from a service's own data.
	shortcuts []netapi.Shortcut
	saltAPI   *saltapi.Handler
	checks    []handlers.Check
	// tasks start when all services are open, and run until the last request has ended.
	tasks []func(context.Context)
	// leaderTasks run while this replica leads, anew for each term. One process always leads.
	leaderTasks []func(context.Context)
	// closers run in reverse order, after the tasks have ended.
	closers []func() error

	server *server
	// stopping ends when a shutdown begins, for streams that would never end by themselves.
	stopping context.Context
	stop     context.CancelFunc

	// ballast is only kept alive.
	ballast []byte
}

// Open reads the configuration, opens every service and binds the address. A master that is down does not stop it.
func Open(ctx context.Context, settings Settings, log *slog.Logger) (*Gateway, error) {
	g := newGateway(ctx, settings, log)
	openers := slices.Concat(
		[]opener{g.openLink, g.openCluster, g.openStore},
		g.services(),
		[]opener{g.openSaltAPI, g.openMetrics, g.openServer},
	)
	for _, open := range openers {
		if err := open(ctx); err != nil {
			return nil, errors.Join(err, g.close())
		}
	}
	return g, nil
}

func newGateway(ctx context.Context, settings Settings, log *slog.Logger) *Gateway {
	g := &Gateway{settings: settings, log: log, metrics: metrics.New()}
	g.ballast = newBallast()
	g.stopping, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	return g
}

type opener func(context.Context) error

// services gives the openers that start no work and write only to the database, so doctor can run them too.
func (g *Gateway) services() []opener {
	return []opener{
		g.openRelease, g.openAudit, g.openAuth, g.openSSO, g.openJobs, g.openLocalCache, g.openRollouts,
		g.openFiles, g.openFleet, g.openTop, g.openEvents,
	}
}

// URL is where the gateway listens.
func (g *Gateway) URL() string { return g.server.url }

// Serve answers requests until ctx ends. It then lets running requests finish, and closes everything.
func (g *Gateway) Serve(ctx context.Context) error {
	background, stopTasks := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	for _, task := range g.tasks {
		tasks.Go(func() { task(background) })
	}
	context.AfterFunc(ctx, g.stop)
	g.log.Info("listening", "url", g.URL())
	err := g.server.run(ctx)
	stopTasks()
	tasks.Wait()
	err = errors.Join(err, g.close())
	g.log.Info("stopped")
	return err
}

func (g *Gateway) close() (err error) {
	g.stop()
	for _, closer := range slices.Backward(g.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
