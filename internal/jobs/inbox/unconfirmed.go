package inbox

import (
	"cmp"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/platform/wake"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// longestStore is how long the master may take to store a return that it has fired.
	longestStore = 30 * time.Second
	// usualStore is how long it usually takes to begin.
	usualStore = 5 * time.Millisecond
	// maxHeld is far above the number of the master's workers, each of which stores one return at a time.
	maxHeld = 10_000
	// The pause before the next look is half the return's age, within these bounds.
	minPause, maxPause = 100 * time.Microsecond, 200 * time.Millisecond
)

// unconfirmed holds back the returns that the bus has brought and the job cache does not have.
//
// A minion can fire an event that looks like another's return, but the master does not store that.
// It stores a true return just after firing it. The lock of Take's callers guards all but due.
type unconfirmed struct {
	witness *jobcache.Witness
	log     *slog.Logger
	// held has the returns by tag.
	held map[string]*heldReturn
	// due is when the next of them is to be looked at, or nil. sooner is raised when that moves forward.
	due    atomic.Pointer[time.Time]
	sooner wake.Signal
}

type heldReturn struct {
	data        *value.Map
	jid, minion string
	since, due  time.Time
	// suspect says that only the stored result will do: another event has come for the same return, or it was not stored at once.
	suspect bool
}

func newUnconfirmed(source *config.Source, log *slog.Logger, sooner wake.Signal) *unconfirmed {
	return &unconfirmed{witness: jobcache.NewWitness(source), log: log, held: map[string]*heldReturn{}, sooner: sooner}
}

// examine holds a return, or gives it with the result that the master has stored. It gives other events as they are.
func (u *unconfirmed) examine(e link.Event, known func(jid string) bool) (_ link.Event, believed bool) {
	rest, isJob := strings.CutPrefix(e.Tag, "salt/job/")
	jid, minion, isReturn := strings.Cut(rest, "/ret/")
	if !isJob || !isReturn || !normalize.ValidJID(jid) {
		return e, true
	}
	rival := u.held[e.Tag]
	switch trace := u.witness.Trace(jid, minion); {
	case rival == nil && trace == jobcache.Begun:
		return link.Event{Tag: e.Tag, Data: cmp.Or(u.witness.Stored(jid, minion, e.Data), e.Data)}, true
	case rival == nil && (trace == jobcache.CannotTell || trace == jobcache.NoJob && known(jid)):
		return e, true
	}
	if !normalize.IsReturn(minion, e.Data) {
		return e, false
	}
	if rival == nil && len(u.held) >= maxHeld {
		u.makeRoom()
	}
	now := time.Now()
	held := &heldReturn{data: e.Data, jid: jid, minion: minion, since: now, due: now.Add(minPause)}
	u.held[e.Tag] = held
	if rival != nil {
		held.distrust()
	}
	return e, false
}

// distrust also frees the event's result, so that a master which stores nothing does not fill the memory.
func (h *heldReturn) distrust() {
	if !h.suspect {
		h.suspect, h.data = true, h.data.Clone()
		h.data.Delete("return")
	}
}

// makeRoom drops the returns that have waited longer than a true one does, and one at least.
func (u *unconfirmed) makeRoom() {
	for tag, held := range u.held {
		if time.Since(held.since) > maxPause || len(u.held) >= maxHeld {
			delete(u.held, tag)
		}
	}
}

// recheck yields the held returns that the master has now stored, with what it stored, whoever fired the event.
// Each stays held until its turn, so that another taker finds it if yield lets go of the lock.
func (u *unconfirmed) recheck(yield func(link.Event) bool) {
	defer u.schedule()
	for tag, held := range u.held {
		now := time.Now()
		if now.Before(held.due) {
			continue
		}
		age := now.Sub(held.since)
		if data := u.confirm(held, age); data != nil {
			delete(u.held, tag)
			if !yield(link.Event{Tag: tag, Data: data}) {
				return
			}
		} else if age > longestStore {
			u.log.Warn("a return on the bus is ignored, as the master did not store it; a minion may have forged it", "jid", held.jid, "minion", held.minion)
			delete(u.held, tag)
		} else {
			held.due = now.Add(min(max(age/2, minPause), maxPause))
		}
	}
}

// schedule sets due.
func (u *unconfirmed) schedule() {
	var next *time.Time
	for _, held := range u.held {
		if next == nil || held.due.Before(*next) {
			next = new(held.due)
		}
	}
	if before := u.due.Swap(next); next != nil && (before == nil || next.Before(*before)) {
		u.sooner.Raise()
	}
}

// confirm gives the data of a held return, or nil so far. An event that the master begins to store at once,
// and that has no rival, is its own, so a waiting caller is spared the rest of the write.
func (u *unconfirmed) confirm(held *heldReturn, age time.Duration) (data *value.Map) {
	begun := u.witness.Begun(held.jid, held.minion)
	if begun {
		data = u.witness.Stored(held.jid, held.minion, held.data)
	}
	if data == nil && age >= usualStore {
		held.distrust()
	}
	if data == nil && begun && !held.suspect {
		return held.data
	}
	return data
}
