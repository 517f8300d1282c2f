package lab

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// leastRights is the user of Redis that the manual suggests.
const leastRights = "user saltgate on >redis-password ~saltgate:* resetchannels &saltgate:* +@all -@dangerous"

// Replicas is a master with several saltgate processes in front of it, which share a real Redis and a real PostgreSQL.
// A test may stop and start any of them.
type Replicas struct {
	*Master
	Gateways []*Gateway
	Redis    *servertest.Redis
	Postgres *servertest.Store
	// Args are the flags that make a gateway one of these replicas.
	Args []string
}

// StartReplicas starts one replica for each of the gateways, all at once, or else two with opts.Gateway.
// A flag in a gateway's Args overrides the lab's. It returns when all are ready and one leads.
func StartReplicas(t testing.TB, opts Options, gateways ...GatewayOptions) *Replicas {
	t.Helper()
	go Binary() //nolint:errcheck // builds while the servers start; StartGateway reports a failure
	if len(gateways) == 0 {
		gateways = []GatewayOptions{opts.Gateway, opts.Gateway}
	}
	opts.SaltAPI = opts.SaltAPI || slices.ContainsFunc(gateways, func(g GatewayOptions) bool { return g.Proxy })
	master, err := StartMaster(t.Context(), opts)
	Check(t, err)
	t.Cleanup(master.Close)
	r := &Replicas{
		Master: master, Gateways: make([]*Gateway, len(gateways)),
		Redis: StartRedis(t, leastRights), Postgres: StartStore(t, "postgres"),
	}
	database, err := r.Postgres.NewDatabase(t.Context())
	Check(t, err)
	r.Args, err = replicaArgs(r.Redis, database)
	Check(t, err)

	var starting errgroup.Group
	for i, o := range gateways {
		o.Args = slices.Concat(r.Args, o.Args)
		starting.Go(func() (err error) {
			r.Gateways[i], err = master.StartGateway(t.Context(), o)
			if err == nil {
				t.Cleanup(r.Gateways[i].Close)
				r.Gateways[i].watchLog(t)
			}
			return err
		})
	}
	Check(t, starting.Wait())
	r.Leader(t)
	return r
}

// replicaArgs gives the flags of replicas on this server, with a new secret.
func replicaArgs(r *servertest.Redis, database string) ([]string, error) {
	secret := filepath.Join(r.Dir, "secret")
	args := []string{
		"--redis", "redis://saltgate:redis-password@" + r.Address, "--database", database, "--secret-file", secret,
	}
	return args, os.WriteFile(secret, []byte(rand.Text()+rand.Text()), 0o600)
}

// StartFollower starts a leader, and then the lab's gateway as a second replica.
func (l *Lab) StartFollower(ctx context.Context, o GatewayOptions) error {
	database, err := NewPostgresURL(ctx)
	if err != nil {
		return err
	}
	server, err := servertest.NewRedis(leastRights)
	if err != nil {
		return err
	}
	l.closers = append(l.closers, server.Close)
	args, err := replicaArgs(server, database)
	if err != nil {
		return err
	}
	o.Args = slices.Concat(args, o.Args)
	leader, err := l.StartGateway(ctx, o)
	if err != nil {
		return err
	}
	l.closers = append(l.closers, leader.Close)
	l.Gateway, err = l.StartGateway(ctx, o)
	return err
}

// At gives the lab as it is seen through one replica.
func (r *Replicas) At(g *Gateway) *Lab { return &Lab{Master: r.Master, Gateway: g} }

// Leader waits until a running replica leads, and gives it.
func (r *Replicas) Leader(t testing.TB) *Gateway {
	t.Helper()
	var i int
	Eventually(t, "a leader", func() bool {
		i = slices.IndexFunc(r.Gateways, (*Gateway).Leads)
		return i >= 0
	})
	return r.Gateways[i]
}

// Roles gives the leader and another replica.
func (r *Replicas) Roles(t testing.TB) (leader, follower *Gateway) {
	t.Helper()
	leader = r.Leader(t)
	return leader, r.Gateways[slices.IndexFunc(r.Gateways, func(g *Gateway) bool { return g != leader })]
}

// Leads reports whether the replica runs and says that it holds the lease.
func (g *Gateway) Leads() bool {
	_, health := g.readiness()
	return strings.Contains(health, `"leader"`)
}

// Freeze halts the gateway as a long pause would, with its connections open, until thaw.
func (g *Gateway) Freeze() (thaw func()) { return g.process.Freeze() }
