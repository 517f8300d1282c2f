package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// A keyChange is one caller's change to the keys of one id. It uses the wheel's _dict functions,
// which take exact names where the others take globs and split at commas.
type keyChange struct {
	*Service
	caller  *auth.Caller
	fun, id string
}

// functionOfStatus holds the wheel function that gives a key each status.
var functionOfStatus = map[api.KeyStatus]string{api.KeyAccepted: "key.accept_dict", api.KeyRejected: "key.reject_dict"}

// SetKey accepts or rejects the key of an id.
func (s *Service) SetKey(
	ctx context.Context, caller *auth.Caller, id string, status api.KeyStatus, want KeyCondition,
) (api.Key, error) {
	c := keyChange{s, caller, functionOfStatus[status], id}
	if c.fun == "" {
		return api.Key{}, api.InvalidRequest.Errorf("the field \"status\" must be accepted or rejected, not %.40q", status)
	}
	all, chosen, err := c.find(ctx, want)
	if err == nil {
		chosen, err = choose(all, chosen, status, want.Fingerprint != nil)
	}
	if err != nil {
		return api.Key{}, c.refusal(err)
	}
	key := chosen[0]
	if key.Status == status {
		return key, c.refusal(nil)
	}
	options := value.NewMap()
	if key.Status != api.KeyPending {
		options.Set("include_"+string(key.Status), true)
	}
	if err := c.send(ctx, chosen, options); err != nil {
		return api.Key{}, err
	}
	return c.confirm(ctx, key, status)
}

// confirm checks that a key has its new status: the wheel reports success even when it moved nothing.
func (c keyChange) confirm(ctx context.Context, key api.Key, status api.KeyStatus) (api.Key, error) {
	_, after, err := c.find(ctx, KeyCondition{Fingerprint: key.Fingerprint})
	if i := slices.IndexFunc(after, func(k api.Key) bool { return k.Status == status }); i >= 0 {
		return after[i], nil
	}
	if err != nil {
		return api.Key{}, api.OutcomeUnknown.Errorf("the master took the request, but the key cannot be found again: " +
			"list the keys")
	}
	return api.Key{}, api.Conflict.Errorf("the master left the key %s; it accepts only a valid RSA public key", key.Status)
}

// choose narrows the keys that fit the fingerprint to the one that a change of status is about.
func choose(all, fitting []api.Key, status api.KeyStatus, fingerprinted bool) ([]api.Key, error) {
	if !fingerprinted {
		fitting = slices.DeleteFunc(slices.Clone(fitting), func(k api.Key) bool { return k.Status == api.KeyDenied })
	}
	switch {
	case len(fitting) == 0:
		return nil, api.Conflict.Errorf("the master denied this key because it had another for the id: give its fingerprint")
	case len(fitting) > 1 && !fingerprinted:
		return nil, api.Conflict.Errorf("the id has several keys: give the fingerprint of the one that you mean")
	case status != api.KeyRejected:
	// The master turns away every key of an id that has a rejected one.
	case fitting[0].Status == api.KeyDenied && len(all) > 1,
		fitting[0].Status == api.KeyPending && all[0].Status == api.KeyAccepted:
		return nil, api.Conflict.Errorf("rejecting the %s key would lock out the id's other key too: "+
			"delete it by its fingerprint instead", fitting[0].Status)
	}
	return fitting[:1], nil
}

// DeleteKey deletes every key of an id that meets the condition.
func (s *Service) DeleteKey(ctx context.Context, caller *auth.Caller, id string, want KeyCondition) error {
	c := keyChange{s, caller, "key.delete_dict", id}
	_, chosen, err := c.find(ctx, want)
	if err != nil {
		return c.refusal(err)
	}
	// A running minion offers its key again at once, so the deletion cannot be confirmed by listing the keys.
	return c.send(ctx, chosen, value.NewMap())
}

// find gives the id's keys as they are now, and those that meet the condition.
func (c keyChange) find(ctx context.Context, want KeyCondition) (all, fitting []api.Key, err error) {
	if err := want.check(); err != nil {
		return nil, nil, err
	}
	inv, err := c.await(ctx)
	if err != nil {
		return nil, nil, err
	}
	source := inv.keys
	source.forget()
	ring, err := source.keys(ctx)
	if err != nil {
		return nil, nil, err
	}
	all = ring.of(c.id)
	if len(all) == 0 {
		return nil, nil, api.NotFound.Errorf("the master has no key for the id %.100q", c.id)
	}
	if err := source.fingerprint(ctx, all); err != nil {
		return nil, nil, err
	}
	fitting, err = want.narrow(all)
	return all, fitting, err
}

// refusal checks the caller's rights for an outcome that the master never sees, as it reveals something about keys.
// It gives err, which may be nil, to a caller who may know it, and api.Forbidden to others.
func (c keyChange) refusal(err error) error {
	rights := c.caller.Rights()
	if rights.Wheel(link.Call{Fun: c.fun}) || err != nil && rights.ReadsKeys() {
		return err
	}
	return c.forbidden()
}

func (c keyChange) forbidden() error {
	return api.Forbidden.Errorf("this needs the right to the wheel function %s", c.fun)
}

// send has the master make the change.
func (c keyChange) send(ctx context.Context, keys []api.Key, kwarg *value.Map) error {
	if err := c.opts.Config.Current().RequireClient("wheel"); err != nil {
		return err
	}
	match := value.NewMap()
	for _, key := range keys {
		match.Set(listOfStatus[key.Status], []any{c.id})
	}
	kwarg.Set("match", match)
	defer c.current().keys.forget()
	result, err := c.opts.Link.Wheel(ctx, c.caller.Identity(), link.Call{Fun: c.fun, Kwarg: kwarg})
	if errors.Is(err, api.Forbidden) {
		return c.forbidden()
	}
	if err != nil {
		return err
	}
	if !result.Success {
		return api.MasterError.Errorf("the master's %s failed: %s", c.fun, value.Str(normalize.CutTraceback(result.Return)))
	}
	return nil
}
