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

// Clocks are other hosts' clocks, each with how far it is surely ahead of this host's. The zero value has none.
type Clocks struct {
	names []string
	ahead map[string]time.Duration
}

// Note takes a clock's reading, which was made between asked and now. Only its first counts.
func (c *Clocks) Note(name string, asked, reading time.Time) {
	if _, known := c.ahead[name]; known {
		return
	}
	if c.ahead == nil {
		c.ahead = map[string]time.Duration{}
	}
	c.names = append(c.names, name)
	// The difference counts only as far as the reading lies outside the time that the question took.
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
