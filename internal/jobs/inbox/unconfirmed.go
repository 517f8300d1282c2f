package jobs

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/returner"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// doubtLife is how long the master may take to store a return that it has fired.
	doubtLife = 30 * time.Second
	// usualDoubt is how long the master usually takes to begin storing it.
	usualDoubt = 5 * time.Millisecond
	// maxDoubts is far above the number of the master's workers, each of which stores one return at a time.
	maxDoubts = 10_000
	// The pause before the next look is a quarter of a doubt's age, within these bounds.
	minDoubtPause, maxDoubtPause = 50 * time.Microsecond, 200 * time.Millisecond
)

// doubts holds back the returns that the bus has brought and the job cache does not have.
//
// A minion can fire an event that looks like another's return, but the master does not store that.
// It stores a true return just after firing it. The lock of the keeper guards the doubts, but for await.
type doubts struct {
	witness *returner.Witness
	log     *slog.Logger
	// held has the returns by tag.
	held map[string]*doubt
	// due is when the next of them is to be looked at, or nil.
	due atomic.Pointer[time.Time]
	// raised tells await that due has been set.
	raised signal
}

type doubt struct {
	event       master.Event
	jid, minion string
	since, due  time.Time
	// contested says that another event has come for the same return.
	contested bool
}

func newDoubts(o Options) *doubts {
	return &doubts{witness: returner.NewWitness(o.Config), log: o.Log, held: map[string]*doubt{}, raised: newSignal()}
}

// sift gives the held returns that have been stored by now, and those of the new events that are in no doubt.
// known says whether a job surely exists. If the job cache lacks such a job altogether, it cannot tell.
func (d *doubts) sift(events []master.Event, known func(jid string) bool) iter.Seq[master.Event] {
	return func(yield func(master.Event) bool) {
		for _, e := range events {
			if e, believed := d.examine(e, known); believed && !yield(e) {
				return
			}
		}
		for _, e := range d.resolve() {
			if !yield(e) {
				return
			}
		}
	}
}

// examine holds a return, or gives it with the result that the master has stored. It gives other events as they are.
func (d *doubts) examine(e master.Event, known func(jid string) bool) (_ master.Event, believed bool) {
	rest, isJob := strings.CutPrefix(e.Tag, "salt/job/")
	jid, minion, isReturn := strings.Cut(rest, "/ret/")
	if !isJob || !isReturn || !normalize.ValidJID(jid) {
		return e, true
	}
	rival := d.held[e.Tag]
	switch trace := d.witness.Trace(jid, minion); {
	case rival == nil && trace == returner.Begun:
		return master.Event{Tag: e.Tag, Data: cmp.Or(d.witness.Stored(jid, minion, e.Data), e.Data)}, true
	case rival == nil && (trace == returner.CannotTell || trace == returner.NoJob && known(jid)):
		return e, true
	}
	if _, ok := normalize.FromEvent(e.Tag, e.Data); !ok {
		return e, false
	}
	if rival == nil && len(d.held) >= maxDoubts {
		d.makeRoom()
	}
	now := time.Now()
	d.held[e.Tag] = &doubt{event: e, jid: jid, minion: minion, since: now, due: now.Add(minDoubtPause), contested: rival != nil}
	return e, false
}

// makeRoom drops the returns that have waited longer than a true one does, and one at least.
func (d *doubts) makeRoom() {
	for tag, held := range d.held {
		if time.Since(held.since) > maxDoubtPause || len(d.held) >= maxDoubts {
			delete(d.held, tag)
		}
	}
}

// resolve gives the held returns that the master has now stored, with what it stored, whoever fired the event.
func (d *doubts) resolve() (stored []master.Event) {
	if len(d.held) == 0 {
		return nil
	}
	var next *time.Time
	now := time.Now()
	for tag, held := range d.held {
		if now.Before(held.due) {
			next = earlier(next, held.due)
			continue
		}
		age := now.Sub(held.since)
		if data := d.confirm(held, age); data != nil {
			stored = append(stored, master.Event{Tag: tag, Data: data})
			delete(d.held, tag)
		} else if age > doubtLife {
			d.log.Warn("a return on the bus is ignored, as the master did not store it; a minion may have forged it", "jid", held.jid, "minion", held.minion)
			delete(d.held, tag)
		} else {
			held.due = now.Add(min(max(age/4, minDoubtPause), maxDoubtPause))
			next = earlier(next, held.due)
		}
	}
	if before := d.due.Swap(next); next != nil && (before == nil || next.Before(*before)) {
		d.raised.raise()
	}
	return stored
}

// confirm gives the data of a held return, or nil so far. An event that the master begins to store at once,
// and that has no rival, is its own, so a waiting caller is spared the rest of the write.
func (d *doubts) confirm(held *doubt, age time.Duration) *value.Map {
	if d.witness.Trace(held.jid, held.minion) != returner.Begun {
		return nil
	}
	data := d.witness.Stored(held.jid, held.minion, held.event.Data)
	if data == nil && !held.contested && age < usualDoubt {
		return held.event.Data
	}
	return data
}

func earlier(a *time.Time, b time.Time) *time.Time {
	if a != nil && a.Before(b) {
		return a
	}
	return &b
}

// await returns when there is something to sift, and reports false once ctx has ended.
func (d *doubts) await(ctx context.Context, arrived signal) bool {
	var look <-chan time.Time
	if due := d.due.Load(); due != nil {
		pause := time.Until(*due)
		if pause < time.Millisecond {
			// An idle process's timers take a millisecond at least, and a waiting caller would feel that.
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(max(pause, 0).Nanoseconds())))
			return ctx.Err() == nil
		}
		look = time.After(pause)
	}
	select {
	case <-ctx.Done():
	case <-arrived:
	case <-d.raised:
	case <-look:
	}
	return ctx.Err() == nil
}
