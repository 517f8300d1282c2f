package sim

import (
	"context"
	"os"
	"strings"
	"time"
)

const jidLayout = "20060102150405.000000"

// clock is the time of one job. The zero value is the real clock. A job in the past has its own,
// on which waiting takes no real time.
type clock struct{ past time.Time }

func (c *clock) isPast() bool { return !c.past.IsZero() }

func (c *clock) now() time.Time {
	if c.isPast() {
		return c.past.UTC()
	}
	return time.Now().UTC()
}

// now is a job's time on the master's clock.
func (m *Master) now(c *clock) time.Time {
	if c.isPast() {
		return c.now()
	}
	return c.now().Add(time.Duration(m.skew.Load()))
}

// wait lets d pass, or less if ctx ends.
func (c *clock) wait(ctx context.Context, d time.Duration) {
	if c.isPast() {
		c.past = c.past.Add(d)
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// newJID gives an unused job id, which is the time in microseconds.
func (m *Master) newJID(c *clock) string {
	at := m.now(c).Truncate(time.Microsecond)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !c.isPast() {
		if !at.After(m.lastJID) {
			at = m.lastJID.Add(time.Microsecond)
		}
		m.lastJID = at
		return jidAt(at)
	}
	for ; ; at = at.Add(time.Microsecond) {
		if _, err := os.Stat(m.jobPath(jidAt(at))); err != nil {
			c.past = at.Add(time.Microsecond) // A runner is not stored before its children take their ids.
			return jidAt(at)
		}
	}
}

func jidAt(at time.Time) string { return strings.Replace(at.Format(jidLayout), ".", "", 1) }

func seconds(n float64) time.Duration { return time.Duration(min(n, 1e9) * float64(time.Second)) }
