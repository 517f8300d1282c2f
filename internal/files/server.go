// Package files is Salt's file server as a minion sees it, with a time, a size and an ETag for every file and
// directory. Server merges the backends, which are in the packages below this one; Service adds the callers' rights.
package files

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/files/disk"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
)

const (
	// The check for changes that watches miss runs every minPause, or less often to stay within 1% of a core.
	minPause     = 5 * time.Second
	maxPause     = 5 * time.Minute
	pausePerWork = 100
	// maxManifests bounds the environments that stay merged.
	maxManifests = 32
	saveTimeout  = 10 * time.Second
)

// Options are what a Server needs. All are required.
type Options struct {
	DB *store.DB
	// Config gives the master's present configuration and release.
	Config *config.Source
	// Reader asks the master about the backends that cannot be read from the disk.
	Reader link.Reader
	Log    *slog.Logger
}

// Server answers for the master's file server. It checks no rights.
//
// The master reads its settings, and expands the globs in file_roots, when it starts. So does the Server:
// it is a link.Listener, and takes the return of the event bus as the sign of a restart.
type Server struct {
	options Options
	hashes  *hashes.Cache
	disk    *disk.Disk
	// setup gives the backends, which are made when they are first needed.
	setup   atomic.Pointer[func() *setup]
	dropped bool
}

// setup is the file server under one version of the settings.
type setup struct {
	backends  []backend
	manifests tree.Recent[manifestKey, *follower]
}

// NewServer makes a Server, which must be closed.
func NewServer(ctx context.Context, o Options) (*Server, error) {
	cache, err := hashes.Open(ctx, o.DB)
	if err != nil {
		return nil, err
	}
	s := &Server{options: o, hashes: cache, disk: disk.New(cache, o.Log)}
	s.reload()
	return s, nil
}

func (s *Server) reload() {
	s.setup.Store(new(sync.OnceValue(func() *setup {
		return &setup{backends: s.backends(), manifests: tree.Recent[manifestKey, *follower]{Limit: maxManifests}}
	})))
}

func (s *Server) current() *setup { return (*s.setup.Load())() }

// Connected reads the settings again if the bus was away.
func (s *Server) Connected() {
	if s.dropped {
		s.reload()
		s.disk.Forget()
	}
	s.dropped = false
}

// Event does nothing: the disk tells more than the bus.
func (*Server) Event(link.Event) {}

// Disconnected notes that the master may be restarting.
func (s *Server) Disconnected(error) { s.dropped = true }

// Run keeps base described, looks for changes that watches miss and saves hashes, until ctx ends. It never asks the master.
func (s *Server) Run(ctx context.Context) {
	for {
		start := time.Now()
		s.disk.Verify(ctx)
		pause := min(max(time.Since(start)*pausePerWork, minPause), maxPause)
		for _, b := range s.current().backends {
			if b.local {
				_, _ = b.Layers(ctx, DefaultEnv) // A caller who asks gets the error.
			}
		}
		if err := s.hashes.Save(ctx); err != nil && ctx.Err() == nil {
			s.options.Log.Warn("the hashes of files cannot be saved, so a restart will read the files again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// Close saves the hashes and ends the watches.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), saveTimeout)
	defer cancel()
	return errors.Join(s.hashes.Save(ctx), s.disk.Close())
}
