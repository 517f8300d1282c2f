package inbox

import (
	"cmp"
	"log/slog"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// longestStore is how long the master may take to store a return that it has fired.
	longestStore = 30 * time.Second
	// lateStore is the time after which a return is handed on as unstored. It is still looked for until longestStore.
	lateStore = 2 * time.Second
	// usualStore is how long it usually takes to begin.
	usualStore = 5 * time.Millisecond
	// maxHeld is far above the number of the master's workers, each of which stores one return at a time.
	maxHeld = 10_000
	// The pause before the next look is half the return's age, within these bounds.
	minPause, maxPause = 500 * time.Microsecond, 200 * time.Millisecond
)

// unconfirmed holds back the returns that the bus has brought and the job cache does not have.
//
// A minion can fire an event that looks like another's return, but the master does not store that.
// It stores a true return just after firing it.
type unconfirmed struct {
	witness *jobcache.Witness
	log     *slog.Logger
	// held has the returns by tag.
	held map[string]*heldReturn
	// bytes is the size of those that have not been handed on. Past MaxBytes, further ones are handed on at once.
	bytes int
	// due is when the next of them is to be looked at, or zero.
	due time.Time
}

type heldReturn struct {
	data        *value.Map
	jid, minion string
	since, due  time.Time
	// suspect says that only the stored result will do: another event has come for the same return,
	// or it was not stored at once.
	suspect bool
	// bytes is the size of the data, or 0 once the return has been handed on as unstored.
	bytes int
}

func newUnconfirmed(source *config.Source, log *slog.Logger) *unconfirmed {
	return &unconfirmed{witness: jobcache.NewWitness(source), log: log, held: map[string]*heldReturn{}}
}

// examine holds a return, or hands it on with the result that the master has stored. Other events pass as they are.
func (u *unconfirmed) examine(e link.Event, r Receiver) {
	rest, isJob := strings.CutPrefix(e.Tag, "salt/job/")
	jid, minion, isReturn := strings.Cut(rest, "/ret/")
	if !isJob || !isReturn || !normalize.ValidJID(jid) {
		r.Receive(e, Believed)
		return
	}
	if u.held[e.Tag] != nil {
		u.hold(e, jid, minion, r)
		return
	}
	trace := u.witness.Trace(jid, minion)
	switch {
	case trace == jobcache.Begun:
		stored := u.witness.Stored(jid, minion, e.Data)
		r.Receive(link.Event{Tag: e.Tag, Data: cmp.Or(stored, e.Data)}, Believed)
	case trace == jobcache.CannotTell, trace == jobcache.NoJob && r.Knows(jid):
		r.Receive(e, Believed)
	case trace == jobcache.NotKept:
		r.Receive(e, NotKept)
	default:
		u.hold(e, jid, minion, r)
	}
}

func (u *unconfirmed) hold(e link.Event, jid, minion string, r Receiver) {
	if !normalize.IsReturn(minion, e.Data) {
		return
	}
	now := time.Now()
	held := &heldReturn{
		data: e.Data, bytes: value.Weigh(e.Data), jid: jid, minion: minion, since: now, due: now.Add(minPause),
	}
	if u.held[e.Tag] != nil {
		held.suspect = true
		u.forget(e.Tag)
	} else if len(u.held) >= maxHeld {
		u.makeRoom(r)
	}
	full := u.bytes > MaxBytes
	u.held[e.Tag] = held
	u.bytes += held.bytes
	u.checkBy(held.due)
	if full {
		u.handOnUnstored(e.Tag, r)
	}
}

func (u *unconfirmed) forget(tag string) {
	u.bytes -= u.held[tag].bytes
	delete(u.held, tag)
}

// handOnUnstored hands a held return on, once. It then frees the result, so that a master which stores nothing
// does not fill the memory.
func (u *unconfirmed) handOnUnstored(tag string, r Receiver) {
	held := u.held[tag]
	if held.bytes == 0 {
		return
	}
	r.Receive(link.Event{Tag: tag, Data: held.data}, Unstored)
	u.bytes -= held.bytes
	held.bytes = 0
	held.suspect = true
	held.data = held.data.Clone()
	held.data.Delete("return")
}

// makeRoom gives up the returns that have waited longer than a true one does, and one at least.
func (u *unconfirmed) makeRoom(r Receiver) {
	for tag, held := range u.held {
		if time.Since(held.since) > maxPause || len(u.held) >= maxHeld {
			u.handOnUnstored(tag, r)
			u.forget(tag)
		}
	}
}

func (u *unconfirmed) checkBy(due time.Time) {
	if u.due.IsZero() || due.Before(u.due) {
		u.due = due
	}
}

// nextCheck fires when recheck has work to do. It is nil while nothing is held.
func (u *unconfirmed) nextCheck() <-chan time.Time {
	if u.due.IsZero() {
		return nil
	}
	return time.After(time.Until(u.due))
}

// recheck hands on the held returns that the master has now stored, with what it stored, whoever fired the event.
func (u *unconfirmed) recheck(r Receiver) {
	if u.due.IsZero() || time.Now().Before(u.due) {
		return
	}
	u.due = time.Time{}
	for tag, held := range u.held {
		now := time.Now()
		if now.Before(held.due) {
			u.checkBy(held.due)
			continue
		}
		age := now.Sub(held.since)
		data := u.confirm(held, age)
		if data != nil {
			u.forget(tag)
			r.Receive(link.Event{Tag: tag, Data: data}, Believed)
			continue
		}
		if age > lateStore {
			u.handOnUnstored(tag, r)
		}
		if age > longestStore {
			u.forget(tag)
			u.log.Warn("the master did not store a return on its bus: its job cache is full, or a minion forged it",
				"jid", held.jid, "minion", held.minion)
			continue
		}
		held.due = now.Add(min(max(age/2, minPause), maxPause))
		u.checkBy(held.due)
	}
}

// confirm gives the data of a held return, or nil so far. An event that the master begins to store at once,
// and that has no rival, is the master's own, so a waiting caller is spared the rest of the write.
func (u *unconfirmed) confirm(held *heldReturn, age time.Duration) *value.Map {
	begun := u.witness.Begun(held.jid, held.minion)
	if begun {
		if stored := u.witness.Stored(held.jid, held.minion, held.data); stored != nil {
			return stored
		}
	}
	if age >= usualStore {
		held.suspect = true
	}
	if begun && !held.suspect {
		return held.data
	}
	return nil
}
