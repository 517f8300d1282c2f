package doctor

import (
	"strings"
	"time"
)

// The differences between two clocks that get a warning, and that are a problem.
const (
	slightSkew = 2 * time.Second
	graveSkew  = time.Minute
)

// Clocks holds the skew of other hosts' clocks: how far each is at least ahead of this host's. The zero value is empty.
type Clocks struct {
	names []string
	ahead map[string]time.Duration
}

// Note records a clock's time, which was read between asked and now. Later readings of the same clock are ignored.
func (c *Clocks) Note(name string, asked, reading time.Time) {
	if _, known := c.ahead[name]; known {
		return
	}
	if c.ahead == nil {
		c.ahead = map[string]time.Duration{}
	}
	c.names = append(c.names, name)
	// A reading between asked and now shows no skew, as it may have been made at any moment of the round trip.
	c.ahead[name] = max(time.Until(reading), 0) + min(reading.Sub(asked), 0)
}

// Compare judges the readings.
func (c *Clocks) Compare() (r Result) {
	if len(c.names) == 0 {
		return Skip("no other clock could be read")
	}
	const mend = "Keep both hosts' clocks in step with NTP, as timedatectl set-ntp true does. " +
		"The ends of logins and the times of jobs depend on them."
	for _, name := range c.names {
		skew := c.ahead[name].Abs()
		side := "ahead of"
		if c.ahead[name] < 0 {
			side = "behind"
		}
		level := Warning
		if skew >= graveSkew {
			level = Problem
		}
		if skew >= slightSkew {
			r.add(level, mend, "the clock of %s is at least %s %s this host's", name, skew.Truncate(time.Second), side)
		}
	}
	return r.orOK("this host agrees with %s", strings.Join(c.names, ", "))
}
