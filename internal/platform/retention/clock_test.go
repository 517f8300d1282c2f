package retention

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

const day, year = 24 * 3600, 365 * 24 * 3600

// host is a machine whose clock is off by wrong seconds.
type host struct {
	*testing.T
	db           *store.DB
	truth, wrong int64
}

func onBoth(t *testing.T, test func(*host)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(&host{T: t, db: db, truth: 57 * year}) })
}

func (h *host) start(lastUsed time.Time) *Clock {
	began := h.truth
	c := &Clock{db: h.db, read: func() (int64, int64) { return h.truth + h.wrong, h.truth - began }}
	testkit.Check(h, c.open(h.Context(), lastUsed))
	return c
}

func (h *host) run(days int, clocks ...*Clock) {
	for range days {
		h.truth += day
		for _, c := range clocks {
			testkit.Check(h, c.save(h.Context()))
		}
	}
}

func (h *host) want(c *Clock, when string, ahead int64) {
	h.Helper()
	if got := c.Now().Unix() - h.truth; got != ahead {
		h.Errorf("%s the clock is %d seconds ahead of the truth, want %d", when, got, ahead)
	}
}

func TestAStepForwardAgesNothing(t *testing.T) {
	onBoth(t, func(h *host) {
		c := h.start(time.Time{})
		h.run(30, c)
		h.want(c, "in normal use", 0)
		h.wrong = 10 * year
		h.want(c, "at the step", tolerance)
		h.run(3, c)
		c = h.start(time.Time{})
		h.run(3, c)
		h.want(c, "six days and a restart later", tolerance)
		h.wrong = 0
		h.want(c, "once it is put right", 0)
		h.run(8, c)
		h.wrong = year
		h.want(h.start(time.Time{}), "after a step during a stop", tolerance)
	})
}

func TestAStopIsMadeUpForWithinAWeek(t *testing.T) {
	onBoth(t, func(h *host) {
		h.start(time.Time{})
		h.truth += tolerance
		h.want(h.start(time.Time{}), "after a short stop", 0)
		h.truth += year
		c := h.start(time.Time{})
		h.run(6, c)
		h.want(c, "six days after a long stop", -year)
		h.wrong = year
		h.run(2, c)
		h.want(c, "eight days after it, and just after a step,", tolerance)
	})
}

func TestWhatIsRecordedUnderAClockThatIsBehindGetsItsWeek(t *testing.T) {
	onBoth(t, func(h *host) {
		h.wrong = -50 * year
		c := h.start(time.Time{})
		h.wrong = 0
		h.run(7, c)
		h.want(c, "for a week", -50*year+tolerance)
		h.run(1, c)
		h.want(c, "after it", 0)
	})
}

func TestReplicasDoNotShortenTheWeek(t *testing.T) {
	onBoth(t, func(h *host) {
		one := h.start(time.Time{})
		h.run(2, one)
		other := h.start(time.Time{})
		h.wrong = year
		h.run(6, one, other)
		h.want(one, "on one replica", tolerance)
		h.want(other, "on the other", tolerance)
	})
}

func TestAReplicaThatIsAheadGoesByTheOthersForAsLongAsTheyRun(t *testing.T) {
	onBoth(t, func(h *host) {
		right, ahead := h.start(time.Time{}), h.start(time.Time{})
		ahead.read = func() (int64, int64) {
			date, elapsed := right.read()
			return date + year, elapsed
		}
		h.run(30, right, ahead)
		h.want(right, "on the replica that is right", 0)
		h.want(ahead, "on the one that is ahead", tolerance)
	})
}

func TestADatabaseWithoutReadingsGoesByItsLastUse(t *testing.T) {
	onBoth(t, func(h *host) {
		h.wrong = year
		h.want(h.start(time.Unix(h.truth, 0)), "at the first start", tolerance)
	})
}

func TestRunNoticesABriefStepBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, err := Open(t.Context(), storetest.Open(t, store.SQLite), time.Time{}, slog.New(slog.DiscardHandler))
		testkit.Check(t, err)
		right := c.read
		c.read = func() (date, elapsed int64) {
			date, elapsed = right()
			if elapsed == 5 {
				date -= year
			}
			return date, elapsed
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		c.Run(ctx)
		if time.Since(c.Now()) != (year-tolerance)*time.Second {
			t.Errorf("the clock is %v behind", time.Since(c.Now()))
		}
	})
}
