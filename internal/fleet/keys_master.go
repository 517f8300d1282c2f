package fleet

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// keysMaxAge bounds how long a key file that is changed by hand, with no event, goes unseen.
const keysMaxAge = time.Minute

// masterKeys reads keys through the wheel, when somebody asks and the bus has told of a change.
type masterKeys struct {
	reader master.Reader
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
}

func (m *masterKeys) forget() { m.changes.Add(1) }

func (m *masterKeys) keys(ctx context.Context) (*keyring, error) {
	asked, changes := time.Now(), m.changes.Load()
	if err := m.reading.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer m.reading.Release(1)
	next := &keyReading{at: time.Now(), changes: m.changes.Load()}
	if last := m.last.Load(); last != nil {
		if last.at.After(asked) || last.changes >= changes && m.bus.heardSince(last.at) && time.Since(last.at) < keysMaxAge {
			return last.ring, nil
		}
		next.ring = last.ring
	}
	result, err := m.reader.ReadWheel(ctx, master.Call{Fun: "key.list_all"})
	if err != nil {
		return nil, err
	}
	all, _ := result.(*value.Map)
	if value.Strings(all.Get(acceptedList)) == nil || normalize.Trimmed(all) {
		return nil, api.MasterError.Errorf("the master's key.list_all gave no whole list of keys")
	}
	lists := map[string][]string{}
	for _, list := range keyLists {
		lists[list] = slices.Sorted(slices.Values(value.Strings(all.Get(list))))
	}
	next.ring = next.ring.withLists(lists)
	m.last.Store(next)
	return next.ring, nil
}

// listOfAct maps the act of a salt/auth event to the list that the key is then in.
var listOfAct = map[string]string{"accept": acceptedList, "pend": pendingList, "reject": rejectedList, "denied": deniedList}

// authenticated takes note of a salt/auth event. Minions repeat these, mostly with no news.
func (m *masterKeys) authenticated(id, act string) {
	list, last := listOfAct[act], m.last.Load()
	if list == "" { // The master tells neither a rejected key nor a denied one in so many words.
		list = rejectedList
	}
	if last == nil || !last.ring.has(list, id) && (act != "" || !last.ring.has(deniedList, id)) {
		m.forget()
	}
}

func (m *masterKeys) fingerprint(ctx context.Context, keys []api.Key) error {
	if len(keys) == 0 {
		return nil
	}
	patterns := make([]any, len(keys))
	for i, key := range keys {
		patterns[i] = pyre.GlobEscape(key.ID)
	}
	result, err := m.reader.ReadWheel(ctx, master.Call{Fun: "key.finger", Kwarg: value.NewMap("match", patterns)})
	found, _ := result.(*value.Map)
	for i, key := range keys {
		if fingerprint := found.Map(listOfStatus[key.Status]).Text(key.ID); fingerprint != "" {
			keys[i].Fingerprint = &fingerprint
		}
	}
	return err
}
