package saltapi

import (
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// counters hold what /stats reports.
type counters struct {
	started        time.Time
	current, total atomic.Int64
	// busy is in nanoseconds.
	read, written, busy atomic.Int64
}

func (c *counters) begin() {
	c.current.Add(1)
	c.total.Add(1)
}

func (c *counters) end(r *request) {
	c.current.Add(-1)
	c.read.Add(int64(len(r.raw)))
	c.written.Add(r.out.Size)
	c.busy.Add(int64(time.Since(r.started)))
}

// stats answers under CherryPy's key names, which clients read.
func (h *Handler) stats(*request) (any, error) {
	c := &h.counters
	now := time.Now()
	uptime := now.Sub(c.started).Seconds()
	total, read, written := c.total.Load(), c.read.Load(), c.written.Load()
	return value.NewMap("CherryPy Applications", value.NewMap(
		"Enabled", true,
		"Bytes Read/Request", float64(read)/float64(total),
		"Bytes Read/Second", float64(read)/uptime,
		"Bytes Written/Request", float64(written)/float64(total),
		"Bytes Written/Second", float64(written)/uptime,
		"Current Time", epoch(now),
		"Current Requests", c.current.Load(),
		"Requests/Second", float64(total)/uptime,
		"Server Version", "saltgate",
		"Start Time", epoch(c.started),
		"Total Bytes Read", read,
		"Total Bytes Written", written,
		"Total Requests", total,
		"Total Time", time.Duration(c.busy.Load()).Seconds(),
		"Uptime", uptime,
		"Requests", value.NewMap(),
	)), nil
}

// epoch is Python's time.time().
func epoch(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
