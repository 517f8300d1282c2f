package fleet

import (
	"context"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxGrainCalls bounds the calls that one request waits for. The other resources' grains are unknown until a later one.
const maxGrainCalls = 16

// masterResourceGrains reads the grains of resources through a runner, which takes a call for each.
type masterResourceGrains struct {
	reader master.Reader
	// announced says that the master tells of new grains.
	announced bool
	known     map[string]askedGrains
	// behind says that known lacks some resources.
	behind bool
}

type askedGrains struct {
	minion string
	at     time.Time
	grains target.Data
}

func (m *masterResourceGrains) hear(n news) {
	for key, asked := range m.known {
		if n.about(asked.minion) || !m.announced && time.Since(asked.at) > masterSweepAge {
			delete(m.known, key)
			m.behind = true
		}
	}
}

func (m *masterResourceGrains) stale() bool { return m.behind }

func (m *masterResourceGrains) fill(ctx context.Context, resources []target.Resource) error {
	known, missing := map[string]askedGrains{}, []*target.Resource{}
	for i := range resources {
		r := &resources[i]
		if asked, has := m.known[resourceKey(*r)]; has {
			known[resourceKey(*r)], r.Grains = asked, asked.grains
		} else if r.Type != "" {
			missing = append(missing, r)
		}
	}
	m.known, m.behind = known, len(missing) > maxGrainCalls
	for _, r := range missing[:min(maxGrainCalls, len(missing))] {
		grains, err := m.ask(ctx, r)
		if err != nil {
			return err
		}
		known[resourceKey(*r)], r.Grains = askedGrains{r.Minion, time.Now(), grains}, grains
	}
	return nil
}

// ask gives nil for grains that the master cannot read or send whole.
func (m *masterResourceGrains) ask(ctx context.Context, r *target.Resource) (target.Data, error) {
	kwarg := value.NewMap("type", r.Type, "id", r.ID, normalize.PrivateMark, true)
	result, err := m.reader.ReadRunner(ctx, master.Call{Fun: "resource.show_grains", Kwarg: kwarg})
	if err != nil && !errors.Is(err, api.MasterError) {
		return nil, err
	}
	if grains, isMap := result.(*value.Map); isMap && !normalize.Trimmed(grains) {
		return grains, nil
	}
	return nil, nil //nolint:nilnil // Unknown grains are no error.
}
