// Package metrics keeps the figures that Prometheus reads. Every label comes from a fixed list, so that no figure
// names a user, a minion, a function, a target or a file.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// maxScrapes bounds the scrapes that are answered at once. More get a 503.
const maxScrapes = 8

// Metrics are the figures of one process. They are safe for concurrent use.
type Metrics struct {
	Requests *Requests
	// Bus must hear the master's bus.
	Bus link.Listener

	registry *prometheus.Registry
	// own registers a figure under the prefix saltgate_.
	own  prometheus.Registerer
	jobs *prometheus.CounterVec
}

// New starts with the figures of the process and of Go.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.own = prometheus.WrapRegistererWithPrefix("saltgate_", m.registry)
	add := promauto.With(m.own)
	m.Requests = newRequests(add)
	m.Bus = newBus(add)
	m.jobs = add.NewCounterVec(prometheus.CounterOpts{
		Name: "jobs_ended_total", Help: "Jobs that have ended, whoever started them. Only the leader counts.",
	}, []string{"kind", "status"})
	// A series that appears with its first job would hide that job from increase().
	for _, kind := range []api.JobKind{api.KindLocal, api.KindRunner, api.KindWheel} {
		for _, status := range []api.JobStatus{
			api.JobSucceeded, api.JobFailed, api.JobKilled, api.JobIncomplete, api.JobUnknown,
		} {
			m.jobs.WithLabelValues(string(kind), string(status))
		}
	}
	return m
}

// JobEnded counts a job's outcome.
func (m *Metrics) JobEnded(kind api.JobKind, status api.JobStatus) {
	m.jobs.WithLabelValues(string(kind), string(status)).Inc()
}

// Gauge adds a figure that is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.own.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
}

// Counter adds a figure that only rises, and that is read at each scrape.
func (m *Metrics) Counter(name, help string, read func() float64) {
	m.own.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, read))
}

// Check adds one of the checks of /readyz. Each scrape runs them all, side by side.
func (m *Metrics) Check(name string, passes func() bool) {
	m.own.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "check_up", Help: "1 if this check of /readyz passes.", ConstLabels: prometheus.Labels{"check": name},
	}, func() float64 { return FromBool(passes()) }))
}

// FromBool gives a gauge's value for yes or no: 1 or 0.
func FromBool(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// Handler answers a scrape.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError,
	})
}

type bus struct{ events, gaps prometheus.Counter }

func newBus(add promauto.Factory) bus {
	return bus{
		events: add.NewCounter(prometheus.CounterOpts{Name: "bus_events_total", Help: "Events heard on the master's bus."}),
		gaps: add.NewCounter(prometheus.CounterOpts{
			Name: "bus_gaps_total", Help: "Times that the master's bus could not be heard.",
		}),
	}
}

func (bus) Connected()             {}
func (b bus) Event(link.Event)     { b.events.Inc() }
func (b bus) Disconnected(_ error) { b.gaps.Inc() }
