package fleet

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// keysMaxAge bounds how long a key file that is changed by hand, with no event, goes unseen.
const keysMaxAge = time.Minute

// masterKeys reads keys through the wheel, when somebody asks and the bus has told of a change.
type masterKeys struct {
	reader link.Reader
	bus    *busState
	// changes counts what may have changed the keys.
	changes atomic.Uint64
	last    atomic.Pointer[keyReading]
	reading *semaphore.Weighted
}

type keyReading struct {
	ring    *keyring
	at      time.Time
	changes uint64

	// fingerprints holds the fingerprints that have been asked for since. An entry is made before the master is asked, and
	// filled after, so an event that drops the entry in between also discards the outdated answer.
	mu           sync.Mutex
	fingerprints map[keyName]*atomic.Pointer[string]
}

func (r *keyReading) fingerprintSlot(key keyName) *atomic.Pointer[string] {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fingerprints[key] == nil {
		if len(r.fingerprints) >= maxFingerprints {
			clear(r.fingerprints)
		}
		r.fingerprints[key] = new(atomic.Pointer[string])
	}
	return r.fingerprints[key]
}

func (r *keyReading) dropFingerprints(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, list := range keyLists {
		delete(r.fingerprints, keyName{list, id})
	}
}

func (m *masterKeys) forget() { m.changes.Add(1) }

func (m *masterKeys) keys(ctx context.Context) (*keyring, error) {
	asked := time.Now()
	changes := m.changes.Load()
	if err := m.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.reading.Release(1)
	next := &keyReading{at: time.Now(), changes: m.changes.Load(), fingerprints: map[keyName]*atomic.Pointer[string]{}}
	if last := m.last.Load(); last != nil {
		unchanged := last.changes >= changes && m.bus.heardSince(last.at) && time.Since(last.at) < keysMaxAge
		if unchanged || last.at.After(asked) {
			return last.ring, nil
		}
		next.ring = last.ring
	}
	result, err := m.reader.ReadWheel(ctx, link.Call{Fun: "key.list_all"})
	if err != nil {
		return nil, err
	}
	all, _ := result.(*value.Map)
	if value.Strings(all.Get(acceptedList)) == nil || normalize.Trimmed(all) {
		return nil, api.MasterError.Errorf("the master's key.list_all gave no whole list of keys")
	}
	for _, list := range keyLists {
		next.ring = next.ring.with(list, slices.Sorted(slices.Values(value.Strings(all.Get(list)))))
	}
	m.last.Store(next)
	return next.ring, nil
}

// listOfAct maps the act of a salt/auth event to the list that the key is then in.
var listOfAct = map[string]string{"accept": acceptedList, "pend": pendingList, "reject": rejectedList, "denied": deniedList}

// authenticated takes note of a salt/auth event. Minions cause one at each login, so most change nothing.
func (m *masterKeys) authenticated(id, act string) {
	last := m.last.Load()
	list := listOfAct[act]
	if list == "" { // The event for a rejected or denied key may have no act.
		list = rejectedList
	}
	if last == nil || !last.ring.has(list, id) && (act != "" || !last.ring.has(deniedList, id)) {
		m.forget()
	} else {
		last.dropFingerprints(id) // The master may have written another key over the file.
	}
}

func (m *masterKeys) fingerprint(ctx context.Context, keys []api.Key) error {
	last := m.last.Load()
	fingerprints := make([]*atomic.Pointer[string], len(keys))
	var patterns []any
	for i, key := range keys {
		fingerprints[i] = last.fingerprintSlot(nameOf(key))
		keys[i].Fingerprint = fingerprints[i].Load()
		pattern := any(pyre.GlobEscape(key.ID))
		// An id may have several keys, and some releases fail on a denied key that two patterns match.
		if keys[i].Fingerprint == nil && !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	if patterns == nil {
		return nil
	}
	result, err := m.reader.ReadWheel(ctx, link.Call{Fun: "key.finger", Kwarg: value.NewMap("match", patterns)})
	found, _ := result.(*value.Map)
	for i, key := range keys {
		if fingerprint := found.Map(listOfStatus[key.Status]).Text(key.ID); fingerprint != "" {
			keys[i].Fingerprint = &fingerprint
			fingerprints[i].Store(&fingerprint)
		}
	}
	return err
}
