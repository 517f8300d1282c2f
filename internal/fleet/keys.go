package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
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
	inv, err := s.await(ctx)
	if err != nil {
		return list, err
	}
	source := inv.keys
	ring, err := source.keys(ctx)
	if err != nil {
		return list, err
	}
	after, err := page.after()
	if err != nil {
		return list, err
	}
	// The page is among the next few keys of each status.
	var next []api.Key
	afterID, _, _ := strings.Cut(after, "\x00")
	counts := map[api.KeyStatus]*int{
		api.KeyAccepted: &list.Counts.Accepted,
		api.KeyPending:  &list.Counts.Pending,
		api.KeyRejected: &list.Counts.Rejected,
		api.KeyDenied:   &list.Counts.Denied,
	}
	for status, count := range counts {
		ids := containing(ring.lists[listOfStatus[status]], filter.Search)
		*count = len(ids)
		if filter.Status == "" || filter.Status == status {
			from, _ := slices.BinarySearch(ids, afterID)
			for _, id := range ids[from:min(from+page.Limit+2, len(ids))] {
				next = append(next, api.Key{ID: id, Status: status})
			}
		}
	}
	slices.SortFunc(next, func(a, b api.Key) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Status, b.Status)) })
	position := func(i int) string { return next[i].ID + "\x00" + string(next[i].Status) }
	list.Items, list.NextCursor, err = pageOf(page, len(next), position,
		func(i int) (api.Key, bool) { return next[i], true })
	if err != nil {
		return list, err
	}
	return list, source.fingerprint(ctx, list.Items)
}

// containing gives the ids that hold a text, in any letter case.
func containing(ids []string, text string) (found []string) {
	if text == "" {
		return ids
	}
	fits := wildcard.Part(text)
	for _, id := range ids {
		if fits(id) {
			found = append(found, id)
		}
	}
	return found
}
