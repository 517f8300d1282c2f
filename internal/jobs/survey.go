package jobs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// remoteFolderLife is how long a remote master's list of syndics is kept, as each reading is a job.
const remoteFolderLife = 10 * time.Minute

// unexpected gives the minions without cached data that a job's target may match.
// Current releases do not expect those to answer, and they still run the job.
func (s *Service) unexpected(ctx context.Context, load normalize.Load) (ids []string, err error) {
	matcher := target.Compile(target.Spec{Tgt: load.Tgt, Type: load.TgtType}, s.Config.Current().Release.Targeting(nil))
	if !matcher.UsesPillar() && !matcher.Uses(target.Grain, target.GrainPCRE, target.IPCIDR) {
		return nil, nil
	}
	fleet, err := s.fleetSoon(ctx)
	if err != nil {
		return nil, err
	}
	for _, minion := range fleet.Minions {
		if minion.Cached {
			continue
		}
		match, err := matcher.Accepts(minion)
		if err == nil && match != target.No { // A minion does not run a job whose target it cannot read.
			ids = append(ids, minion.ID)
		}
	}
	return ids, nil
}

// syndics gives those that the master has noted or that the bus has shown, if they still have keys.
func (s *Service) syndics(ctx context.Context, heard []string) ([]string, error) {
	m := s.Config.Current()
	if !m.HasSyndics() {
		return nil, nil
	}
	noted, err := s.syndicFolder.read(ctx, m, s)
	if err != nil {
		return nil, err
	}
	fleet, err := s.fleetSoon(ctx)
	if err != nil {
		return nil, err
	}
	ids := slices.Compact(slices.Sorted(slices.Values(slices.Concat(noted, heard))))
	return slices.DeleteFunc(ids, func(id string) bool { return fleet.Minion(id) == nil }), nil
}

// syndicFolder reads the folder in which the master makes a file for each syndic that has passed on a return.
type syndicFolder struct {
	mu sync.Mutex
	// ids are those of a remote master, as they were at readAt.
	ids    []string
	readAt time.Time
}

func (f *syndicFolder) read(ctx context.Context, m *config.Master, master link.Reader) (ids []string, err error) {
	folder := filepath.Join(m.CacheDir, "syndics")
	if m.Remote {
		return f.readRemote(ctx, folder, master)
	}
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids, err
}

func (f *syndicFolder) readRemote(ctx context.Context, folder string, master link.Reader) ([]string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.readAt) < remoteFolderLife {
		return f.ids, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fleetTimeout)
	defer cancel()
	names, err := master.ReadRunner(ctx, link.Call{Fun: "salt.cmd", Arg: []any{"file.readdir", folder}})
	if err != nil {
		return nil, err
	}
	f.ids = value.Strings(names)
	f.readAt = time.Now()
	return f.ids, nil
}
