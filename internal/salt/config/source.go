package config

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// Source gives the master's configuration as it changes. It is safe for concurrent use.
type Source struct {
	current atomic.Pointer[Master]
	// query is nil unless the master may be of another release than the one in current.
	query atomic.Pointer[releaseQuery]
	// mu orders the changes of both.
	mu sync.Mutex
}

// NewSource starts from a configuration, which stays until Set or Follow replaces it.
func NewSource(m *Master) *Source {
	s := &Source{}
	s.current.Store(m)
	return s
}

// Current costs next to nothing. The pointer changes only when the settings or the release do, so it can key a cache.
func (s *Source) Current() *Master { return s.current.Load() }

// Set replaces the settings, unless the new ones say the same in the same order. The release stays.
func (s *Source) Set(m *Master) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.Current()
	if bytes.Equal(value.Pack(old.Opts), value.Pack(m.Opts)) {
		return false
	}
	s.current.Store(m.WithRelease(old.Release))
	return true
}

// Follow reads the files in dir at each interval until ctx ends, and takes up their edits.
// While they cannot be read, the last good configuration stays.
func (s *Source) Follow(ctx context.Context, dir string, interval time.Duration, log *slog.Logger) {
	f := follower{source: s, dir: dir, log: log}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f.poll()
		}
	}
}

// follower polls, since includes may be anywhere, and behind links that are swapped.
type follower struct {
	source *Source
	dir    string
	log    *slog.Logger
	// seen is what the last poll read, and handled is what was last applied or refused.
	seen, handled string
}

// poll acts on what two polls in a row have read, so that a file caught half written never counts.
func (f *follower) poll() {
	previous := f.seen
	files, err := readFiles(f.dir)
	if err != nil {
		f.seen = err.Error()
	} else {
		f.seen = string(value.Pack(files.settings))
	}
	if f.seen != previous || f.seen == f.handled {
		return
	}
	f.handled = f.seen
	var m *Master
	if err == nil {
		m, err = files.master()
	}
	if err != nil {
		f.log.Error("the master's configuration cannot be read; keeping the last good one", "error", err)
	} else if f.source.Set(m) {
		f.log.Info("the master's configuration has changed", "dir", f.dir)
	}
}
