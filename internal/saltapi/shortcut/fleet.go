package shortcut

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxKeyMatch is the longest pattern for keys that is matched here, in bytes.
const maxKeyMatch = 1024

// Fleet answers the wheel's key listings and the runner cache.grains from the inventory.
type Fleet struct {
	Inventory *fleet.Service
}

// Shortcut is a netapi.Shortcut.
func (s Fleet) Shortcut(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	rights := call.Caller.Rights()
	isKeyCall := call.Kind == api.KindWheel && strings.HasPrefix(call.Fun, "key.")
	var answer *value.Map
	var sure bool
	switch {
	case call.Kind == api.KindRunner && call.Fun == "cache.grains" && rights.Runner(link.Call{Fun: call.Fun}):
		answer, sure = s.cachedGrains(ctx, call)
	case isKeyCall && keyReads[call.Fun] == nil: // The call may change a key.
		defer s.Inventory.InvalidateKeys()
	case isKeyCall && rights.Wheel(link.Call{Fun: call.Fun}):
		answer, sure = s.readKeys(ctx, call)
	}
	if sure {
		return answer, nil
	}
	return next(ctx, call)
}

func (s Fleet) cachedGrains(ctx context.Context, call *netapi.Call) (*value.Map, bool) {
	args, ok := call.Bind("tgt", "tgt_type")
	spec := target.Spec{Tgt: args.Get("tgt"), Type: args.Text("tgt_type")}
	if !ok || spec.Tgt == nil || spec.Type == "" && args.Has("tgt_type") {
		return nil, false
	}
	return s.Inventory.CachedGrains(ctx, spec)
}

// keyReads holds the wheel functions that only read keys, each with the function that answers its match argument.
var keyReads = map[string]func(keys fleet.KeyLists, match string) (answer *value.Map, sure bool){
	"key.list_all":   listKeys,
	"key.list":       listKeys,
	"key.name_match": nameMatch,
	"key.finger":     finger,
}

func (s Fleet) readKeys(ctx context.Context, call *netapi.Call) (*value.Map, bool) {
	args, ok := call.Bind("match")
	match, valid := args.Get("match").(string)
	if call.Fun == "key.list_all" {
		match = "all"
		valid = args.Len() == 0
	}
	if !ok || !valid || len(match) > maxKeyMatch {
		return nil, false
	}
	keys, current := s.Inventory.KeyLists(ctx)
	if !current {
		return nil, false
	}
	return keyReads[call.Fun](keys, match)
}

// listPrefixes holds, for each list of keys, how an argument of key.list that asks for it may start.
var listPrefixes = map[string][]string{
	"minions":          {"all", "acc"},
	"minions_pre":      {"all", "pre", "un"},
	"minions_rejected": {"all", "rej"},
	"minions_denied":   {"all", "den"},
	"local":            {"all"},
}

func listKeys(keys fleet.KeyLists, status string) (*value.Map, bool) {
	startsWith := func(prefix string) bool { return strings.HasPrefix(status, prefix) }
	found := value.NewMap()
	for _, list := range keys.Lists() {
		if slices.ContainsFunc(listPrefixes[list], startsWith) {
			found.Append(list, keys.JSON(list))
		}
	}
	return found, true
}

func nameMatch(keys fleet.KeyLists, match string) (*value.Map, bool) {
	found := value.NewMap()
	for _, list := range keys.Lists() {
		if list == "local" { // Salt leaves the master's own keys out here.
			continue
		}
		if names := keys.Matching(list, match); len(names) > 0 {
			found.Append(list, value.FromStrings(names))
		}
	}
	return found, true
}

func finger(keys fleet.KeyLists, match string) (*value.Map, bool) {
	if !keys.OnDisk() {
		return nil, false
	}
	found := value.NewMap()
	for _, list := range keys.Lists() {
		fingerprints := value.NewMap()
		for _, name := range keys.Matching(list, match) {
			fingerprint := keys.Fingerprint(list, name)
			if fingerprint == nil {
				return nil, false
			}
			fingerprints.Set(name, *fingerprint)
		}
		if fingerprints.Len() > 0 {
			found.Append(list, fingerprints)
		}
	}
	return found, true
}
