package localcache

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
)

// idleListing is how long the listing stays in memory after its last use.
const idleListing = 10 * time.Minute

// listing keeps the index's jobs encoded, for as long as somebody lists them, and follows its changes.
type listing struct {
	mu sync.Mutex
	// entries are sorted by jid. Readers share the slice, so a change makes a new one.
	entries []*entry
	version uint64
	config  *config.Master
	expiry  *time.Timer
}

func (l *listing) current(ctx context.Context, s *Service) ([]*entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed, version, ok := s.index.Changes(ctx, l.version)
	settings := s.config.Current()
	var entries []*entry
	var err error
	if ok && settings == l.config {
		entries, err = s.update(ctx, l.entries, changed)
	} else {
		entries, err = s.scan(ctx)
	}
	if err != nil {
		return nil, err
	}
	l.entries = entries
	l.version = version
	l.config = settings
	if l.expiry == nil {
		l.expiry = time.AfterFunc(idleListing, l.forget)
	}
	l.expiry.Reset(idleListing)
	return entries, nil
}

func (l *listing) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.config = nil, nil
}

func (s *Service) scan(ctx context.Context) ([]*entry, error) {
	var entries []*entry
	// Runner and wheel jobs from the bus lack the master's id. They are tried again at the end, as an older job may
	// show it.
	var waiting []func() bool
	add := func(load normalize.Load, ended time.Time) bool {
		known := s.complete(&load)
		if known {
			entries = append(entries, newEntry(load, s.endTime(ended)))
		}
		return known
	}
	err := s.index.Loads(ctx, func(load normalize.Load, ended time.Time) bool {
		if !add(load, ended) {
			waiting = append(waiting, func() bool { return add(load, ended) })
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	for _, retry := range waiting {
		if !retry() {
			return nil, errUnanswered
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return strings.Compare(a.jid, b.jid) })
	return entries, nil
}

func (s *Service) update(ctx context.Context, entries []*entry, changed []string) ([]*entry, error) {
	if len(changed) == 0 {
		return entries, nil
	}
	entries = slices.Clone(entries)
	for _, jid := range slices.Compact(slices.Sorted(slices.Values(changed))) {
		load, ended, listed, err := s.index.Load(ctx, jid)
		if err != nil {
			return nil, err
		}
		var replacement []*entry
		if listed && !s.complete(&load) {
			return nil, errUnanswered
		} else if listed {
			replacement = append(replacement, newEntry(load, s.endTime(ended)))
		}
		byJID := func(e *entry, jid string) int { return strings.Compare(e.jid, jid) }
		start, found := slices.BinarySearchFunc(entries, jid, byJID)
		end := start
		if found {
			end++
		}
		entries = slices.Replace(entries, start, end, replacement...)
	}
	return entries, nil
}
