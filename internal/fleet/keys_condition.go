package fleet

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
)

// KeyCondition is what a key must still be like for a change to happen. The zero condition takes any key.
type KeyCondition struct {
	Fingerprint *string
	Status      api.KeyStatus
}

func (want KeyCondition) check() error {
	if want.Fingerprint != nil && *want.Fingerprint == "" {
		return api.InvalidRequest.Errorf("the fingerprint is empty; leave it out to take any key")
	}
	if _, known := listOfStatus[want.Status]; !known && want.Status != "" {
		return api.InvalidRequest.Errorf("a key is accepted, pending, rejected or denied, not %.40q", want.Status)
	}
	return nil
}

// narrow gives those of an id's keys that meet the condition, or api.PreconditionFailed if none does.
func (want KeyCondition) narrow(keys []api.Key) ([]api.Key, error) {
	id := keys[0].ID
	keys = slices.DeleteFunc(slices.Clone(keys), func(key api.Key) bool {
		return want.Fingerprint != nil && (key.Fingerprint == nil || !strings.EqualFold(*key.Fingerprint, *want.Fingerprint))
	})
	if len(keys) == 0 {
		return nil, api.PreconditionFailed.Errorf("the key of %.100q has another fingerprint; nothing was changed", id)
	}
	status := keys[0].Status
	keys = slices.DeleteFunc(keys, func(key api.Key) bool { return want.Status != "" && key.Status != want.Status })
	if len(keys) == 0 {
		return nil, api.PreconditionFailed.Errorf("the key of %.100q is now %s, not %s; nothing was changed",
			id, status, want.Status)
	}
	return keys, nil
}
