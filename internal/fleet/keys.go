package fleet

import (
	"context"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
)

// KeyFilter chooses keys. The zero KeyFilter takes all.
type KeyFilter struct {
	Status api.KeyStatus
	// Search is a part of the id, in any letter case.
	Search string
}

// Keys lists the keys with their fingerprints.
func (s *Service) Keys(ctx context.Context, caller *auth.Caller, filter KeyFilter, page Page) (list api.KeyList, err error) {
	if !caller.Rights().ReadsKeys() {
		return list, api.Forbidden.Errorf("listing keys needs the right to the wheel function key.list_all")
	}
	source := s.current().keys
	ring, err := source.keys(ctx)
	if err != nil {
		return list, err
	}
	all, search := ring.all(), strings.ToLower(filter.Search)
	found := func(key api.Key) bool { return search == "" || strings.Contains(strings.ToLower(key.ID), search) }
	list.Counts = countKeys(all, found)
	list.Items, list.NextCursor, err = pageOf(page, len(all), func(i int) string { return keyPosition(all[i]) },
		func(i int) (api.Key, bool) {
			return all[i], (filter.Status == "" || all[i].Status == filter.Status) && found(all[i])
		})
	if err != nil {
		return list, err
	}
	return list, source.fingerprint(ctx, list.Items)
}

func countKeys(keys []api.Key, found func(api.Key) bool) (counts api.KeyCounts) {
	for _, key := range keys {
		switch {
		case !found(key):
		case key.Status == api.KeyAccepted:
			counts.Accepted++
		case key.Status == api.KeyPending:
			counts.Pending++
		case key.Status == api.KeyRejected:
			counts.Rejected++
		default:
			counts.Denied++
		}
	}
	return counts
}
