package metrics

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Requests counts and times HTTP requests.
type Requests struct {
	inFlight prometheus.Gauge
	total    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	// known holds the series of each kind of request, which spares the vectors' hashing and their lock.
	known sync.Map
}

type requestKind struct {
	method, route string
	status        int
}

type requestSeries struct {
	total    prometheus.Counter
	duration prometheus.Observer
}

func newRequests(add promauto.Factory) *Requests {
	return &Requests{
		inFlight: add.NewGauge(prometheus.GaugeOpts{
			Name: "http_requests_in_flight", Help: "Requests that are being served, streams included.",
		}),
		total: add.NewCounterVec(prometheus.CounterOpts{
			Name: "http_requests_total", Help: "Requests that have ended. The code 499 says that the client left first.",
		}, []string{"method", "route", "code"}),
		duration: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "http_request_duration_seconds", Help: "The time from a request's start to its end.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120},
		}, []string{"method", "route"}),
	}
}

// Begin notes a request, which must End.
func (r *Requests) Begin() { r.inFlight.Inc() }

// End counts a request under its route's pattern, which is empty if it matched none.
func (r *Requests) End(method, route string, status int, took time.Duration) {
	r.inFlight.Dec()
	series := r.series(requestKind{KnownMethod(method), cmp.Or(route, "other"), status})
	series.total.Inc()
	series.duration.Observe(took.Seconds())
}

func (r *Requests) series(kind requestKind) *requestSeries {
	if found, ok := r.known.Load(kind); ok {
		return found.(*requestSeries)
	}
	series := &requestSeries{
		total:    r.total.WithLabelValues(kind.method, kind.route, strconv.Itoa(kind.status)),
		duration: r.duration.WithLabelValues(kind.method, kind.route),
	}
	r.known.Store(kind, series)
	return series
}

// KnownMethod gives OTHER for a method that no route takes, as a client may send any word.
func KnownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions:
		return method
	}
	return "OTHER"
}
