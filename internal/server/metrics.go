package server

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/certs"
	"github.com/saltgate/saltgate/internal/server/metrics"
)

// MetricsSettings say who may read /metrics.
type MetricsSettings struct {
	MetricsFrom []string `placeholder:"CIDR" help:"The addresses and networks that may read /metrics, which needs no login. Default: loopback."`
}

func (s MetricsSettings) scrapers() ([]netip.Prefix, error) {
	if len(s.MetricsFrom) == 0 {
		s.MetricsFrom = []string{"127.0.0.0/8", "::1"}
	}
	return networks("--metrics-from", s.MetricsFrom)
}

// openMetrics comes after every service that has a figure or a check.
func (g *Gateway) openMetrics(context.Context) error {
	m := g.metrics
	g.bus.AddListener(m.Bus)
	for _, check := range g.checks {
		m.Check(check.Name, func() bool { return check.Result(g.stopping).OK })
	}
	var leading atomic.Bool
	g.leaderTasks = append(g.leaderTasks, func(ctx context.Context) {
		leading.Store(true)
		<-ctx.Done()
		leading.Store(false)
	})
	m.Gauge("leader", "1 on the replica that indexes jobs and drives rollouts, and on a process that runs alone.",
		func() float64 { return metrics.FromBool(leading.Load()) })
	m.Gauge("event_listeners", "Open event streams and websockets.", func() float64 { return float64(g.bus.Streams()) })
	m.Counter("event_listeners_dropped_total", "Listeners that were cut off for reading too slowly.", func() float64 {
		return float64(g.bus.Dropped())
	})
	g.measureIndex()
	return nil
}

func (g *Gateway) measureIndex() {
	m := g.metrics
	g.jobs.Observe(outcomes{m})
	m.Gauge("jobs_running", "Jobs that have not ended. Only the leader counts.", func() float64 {
		return float64(g.jobs.Figures().Running)
	})
	m.Gauge("index_backlog", "Events and jobs that wait to be written to the index.", func() float64 {
		return float64(g.jobs.Figures().Backlog)
	})
	m.Gauge("index_lag_seconds", "The age of the oldest change that waits for the index.", func() float64 {
		return g.jobs.Figures().Lag.Seconds()
	})
	m.Gauge("index_current", "1 if the job cache has been read, and no event has been missed since.",
		func() float64 { return metrics.FromBool(g.jobs.History().Current) })
	m.Gauge("index_skipped_records", "Records of the job cache that cannot be decoded.",
		func() float64 { return float64(g.jobs.History().Skipped) })
	reconciledAt := func() float64 {
		if at := g.jobs.History().ReconciledAt; at != nil {
			return epoch(*at)
		}
		return 0
	}
	m.Gauge("index_reconciled_timestamp_seconds", "When the index was last compared with the job cache, or 0.", reconciledAt)
}

// outcomes counts the jobs that end.
type outcomes struct{ *metrics.Metrics }

func (outcomes) JobsMissed() {}

func (o outcomes) JobChanged(c *jobs.Change) {
	if kind, status, ended := c.Verdict(); ended {
		o.JobEnded(kind, status)
	}
}

func (g *Gateway) measureTLS(k *certs.Keeper) {
	g.metrics.Gauge("tls_expiry_timestamp_seconds", "When the certificate in use expires.",
		func() float64 { return epoch(k.Current().Leaf.NotAfter) })
	g.metrics.Gauge("tls_reload_failing", "1 while the certificate's files hold a pair that cannot be used.",
		func() float64 { return metrics.FromBool(k.Stale()) })
}

func epoch(t time.Time) float64 { return float64(t.Unix()) }
