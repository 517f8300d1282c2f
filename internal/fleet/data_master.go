package fleet

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxFailedCalls bounds the search of one batch for the minions whose data makes the runner fail.
// Past it, the cache itself is taken to be down.
const maxFailedCalls = 32

// masterData reads grains through the cache runner. It never reads pillar: a runner's result goes
// on the bus and into the job cache, where people with no right to pillar can see it.
type masterData struct {
	reader link.Reader
	bus    *busState
}

func (masterData) changed(string, version) bool { return true }

func (m masterData) load(ctx context.Context, ids []string, keep func(entry)) error {
	entries := make([]entry, len(ids))
	for i, id := range ids {
		entries[i].id = id
		entries[i].cachedAt = m.bus.cachedAt(id)
	}
	failures := 0
	if err := m.fill(ctx, entries, &failures); err != nil {
		return err
	}
	for _, e := range entries {
		keep(e)
	}
	return nil
}

// fill reads the grains of all entries, in halves if the answer is too large for an event or one of them is bad.
func (m masterData) fill(ctx context.Context, entries []entry, failures *int) error {
	ids := make([]any, len(entries))
	for i := range entries {
		ids[i] = entries[i].id
	}
	found, err := m.grains(ctx, target.Spec{Tgt: ids, Type: target.List})
	if err != nil {
		*failures++
		if !errors.Is(err, api.MasterError) || *failures > maxFailedCalls {
			return err
		}
	}
	half := len(entries) / 2
	switch {
	case err == nil && !normalize.Trimmed(found):
		for i := range entries {
			if grains := found.Map(entries[i].id); grains.Len() > 0 {
				entries[i].data = dataOf(grains, nil)
				entries[i].listed = true
			} else {
				entries[i].cachedAt = 0
			}
		}
		return nil
	case half == 0:
		entries[0].listed = true
		return nil
	default:
		if err := m.fill(ctx, entries[:half], failures); err != nil {
			return err
		}
		return m.fill(ctx, entries[half:], failures)
	}
}

func (m masterData) grains(ctx context.Context, spec target.Spec) (*value.Map, error) {
	kwarg := value.NewMap("tgt", spec.Tgt, "tgt_type", spec.Type, normalize.PrivateMark, true)
	result, err := m.reader.ReadRunner(ctx, link.Call{Fun: "cache.grains", Kwarg: kwarg})
	found, isMap := result.(*value.Map)
	if err == nil && !isMap {
		err = api.MasterError.Errorf("the master's cache.grains gave no map of minions")
	}
	return found, err
}

// matching gives the minions that the master finds for a target. Trimming cuts only values, so all ids arrive.
func (m masterData) matching(ctx context.Context, spec target.Spec) (map[string]bool, error) {
	found, err := m.grains(ctx, spec)
	ids := make(map[string]bool, found.Len())
	for id := range found.Named() {
		ids[id] = true
	}
	return ids, err
}
