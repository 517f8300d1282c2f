package fleet

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
)

// Keys lists the keys with their fingerprints, all of them if status is empty.
func (s *Service) Keys(ctx context.Context, caller *auth.Caller, status api.KeyStatus, page Page) (list api.KeyList, err error) {
	if !caller.Rights().ReadsKeys() {
		return list, api.Forbidden.Errorf("listing keys needs the right to the wheel function key.list_all")
	}
	source := s.current().keys
	ring, err := source.keys(ctx)
	if err != nil {
		return list, err
	}
	all := ring.all()
	list.Items, list.NextCursor, err = pageOf(page, len(all), func(i int) string { return keyPosition(all[i]) },
		func(i int) (api.Key, bool) { return all[i], status == "" || all[i].Status == status })
	if err != nil {
		return list, err
	}
	return list, source.fingerprint(ctx, list.Items)
}
