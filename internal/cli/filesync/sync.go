// Package filesync keeps a local folder equal to an environment, as a client of /api/v1. It trusts nothing that the
// server says about paths, and of the folder it changes only what it wrote itself.
package filesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/openapi/client"
)

const (
	// workers is the number of requests at a time.
	workers = 8
	// passes is how often a sync starts over because the environment changed under it.
	passes = 3
)

// errStale means that the server no longer has what it listed.
var errStale = errors.New("it changed on the server during the sync")

// Options describe one sync.
type Options struct {
	Client       *client.ClientWithResponses
	Saltenv, Dir string
	// Overwrite replaces files that are in the way and that no sync wrote.
	Overwrite bool
	// Progress is told how many bytes are to be fetched, and its writer then gets each of them.
	Progress func(total int64) io.Writer
}

// Result says what a sync did.
type Result struct {
	Fetched, Deleted, Unchanged int
	Bytes                       int64
	// Notes name what was left out or left alone, and why.
	Notes []string
}

type syncer struct {
	Options
	*folder

	mu       sync.Mutex
	result   Result
	failures []error
	// savedEdits holds the notes that a later pass must not drop.
	savedEdits []string
	// unread gathers what any listing of the present walk says could not be read.
	unread map[string]bool
}

// Sync brings the folder up to date. A file that fails does not stop the others, and what was done stays done.
func Sync(ctx context.Context, o Options) (result Result, err error) {
	f, err := openFolder(o.Dir)
	if err != nil {
		return result, fmt.Errorf("%s: %w", o.Dir, err)
	}
	s := &syncer{Options: o, folder: f}
	for range passes {
		err = s.pass(ctx)
		if !errors.Is(err, errStale) {
			break
		}
	}
	s.result.Notes = append(s.result.Notes, s.savedEdits...)
	return s.result, errors.Join(err, f.close(err == nil))
}

func (s *syncer) pass(ctx context.Context) error {
	s.result.Notes = nil
	s.failures = nil
	listing, err := s.walk(ctx, s.state.Listing)
	if err != nil {
		return err
	}
	if listing != s.state.Listing {
		s.state.Listing = listing
		s.dirty = true
	}
	want := s.wanted(listing)
	keptFiles := s.deleteUnwanted(want)
	s.makeDirs(want)
	missing := s.missing(want)
	s.result.Unchanged = max(0, len(want.files)-len(missing)-len(s.failures)-s.result.Fetched)
	for _, path := range slices.Sorted(maps.Keys(keptFiles)) {
		err := fmt.Errorf("the server cannot read it, so what was synced from it is kept "+
			"and may be out of date (files: %d)", keptFiles[path])
		s.fail(cmp.Or(path, "."), err)
	}
	if err := s.fetchAll(ctx, missing); err != nil {
		return err
	}
	return errors.Join(s.failures...)
}

func (s *syncer) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Notes = append(s.result.Notes, fmt.Sprintf(format, args...))
}

func (s *syncer) fail(path string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, fmt.Errorf("%q: %w", path, withoutPaths(err)))
}
