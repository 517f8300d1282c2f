package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Shortcut answers the salt-api dialect's key listings and cache.grains. It leaves to the master
// every call that the caller may not make, and every answer of which the inventory is not sure.
func (s *Service) Shortcut(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	var answer *value.Map
	var sure bool
	switch rights := call.Caller.Rights(); {
	case call.Kind == api.KindRunner && call.Fun == "cache.grains" && rights.Runner(link.Call{Fun: call.Fun}):
		answer, sure = s.cachedGrains(ctx, call)
	case call.Kind != api.KindWheel || !strings.HasPrefix(call.Fun, "key."):
	case keyReads[call.Fun] == nil:
		defer s.current().keys.forget()
	case rights.Wheel(link.Call{Fun: call.Fun}):
		answer, sure = s.readKeys(ctx, call)
	}
	if sure {
		return answer, nil
	}
	return next(ctx, call)
}

// keyReads holds the wheel functions that only read keys, each with a method that takes its match argument.
var keyReads = map[string]func(*inventory, *keyring, string) (*value.Map, bool){
	"key.list_all": (*inventory).listKeys, "key.list": (*inventory).listKeys,
	"key.name_match": (*inventory).nameMatch, "key.finger": (*inventory).finger,
}

func (s *Service) readKeys(ctx context.Context, call *netapi.Call) (*value.Map, bool) {
	bound, ok := call.Bind("match")
	match, isText := bound.Get("match").(string)
	if call.Fun == "key.list_all" {
		match, isText = "all", bound.Len() == 0
	}
	inv, err := s.await(ctx)
	if err != nil || !ok || !isText || len(match) > maxKeyMatch || inv.keysViaMaster() && !s.bus.heardSince(time.Now()) {
		return nil, false
	}
	ring, err := inv.keys.keys(ctx)
	if err != nil {
		return nil, false
	}
	return keyReads[call.Fun](inv, ring, match)
}

// maxKeyMatch is the longest pattern for keys that is matched here, in bytes.
const maxKeyMatch = 1024

// listsByPrefix holds how the argument of key.list may start, with the lists that it then means.
var listsByPrefix = []struct {
	prefix string
	lists  []string
}{{"all", keyLists}, {"acc", []string{acceptedList}}, {"pre", []string{pendingList}}, {"un", []string{pendingList}}, {"rej", []string{rejectedList}}, {"den", []string{deniedList}}}

func (inv *inventory) listKeys(ring *keyring, status string) (*value.Map, bool) {
	found := value.NewMap()
	for _, meant := range listsByPrefix {
		if strings.HasPrefix(status, meant.prefix) {
			for _, list := range inv.listOrder() {
				if slices.Contains(meant.lists, list) {
					found.Append(list, ring.asJSON[list]())
				}
			}
		}
	}
	return found, true
}

// listOrder gives keyLists in the order of the master's answers.
func (inv *inventory) listOrder() []string {
	if inv.release.KeepsKeysInCache() {
		return []string{pendingList, rejectedList, acceptedList, deniedList, localList}
	}
	return keyLists
}

// matchKeys gives the names that fit globs with commas between, under the lists that have any.
func matchKeys(ring *keyring, match string, lists []string) *value.Map {
	found := value.NewMap()
	for _, list := range lists {
		var names []string
		for pattern := range strings.SplitSeq(match, ",") {
			names = append(names, pyre.CompileGlob(pattern).Among(ring.lists[list])...)
		}
		slices.Sort(names)
		if len(names) > 0 {
			found.Append(list, value.FromStrings(inSaltOrder(names)))
		}
	}
	return found
}

func (inv *inventory) nameMatch(ring *keyring, match string) (*value.Map, bool) {
	return matchKeys(ring, match, inv.listOrder()[:len(keyLists)-1]), true
}

func (inv *inventory) finger(ring *keyring, match string) (*value.Map, bool) {
	folders, direct := inv.keys.(*keyFolders)
	if !direct {
		return nil, false
	}
	found := value.NewMap()
	for list, names := range matchKeys(ring, match, inv.listOrder()).Named() {
		prints := value.NewMap()
		for _, name := range value.Strings(names) {
			fingerprint := folders.fingerprintOf(keyName{list, name})
			if fingerprint == nil {
				return nil, false
			}
			prints.Set(name, *fingerprint)
		}
		found.Append(list, prints)
	}
	return found, true
}

func (s *Service) cachedGrains(ctx context.Context, call *netapi.Call) (*value.Map, bool) {
	bound, ok := call.Bind("tgt", "tgt_type")
	spec := target.Spec{Tgt: bound.Get("tgt"), Type: bound.Text("tgt_type")}
	if !ok || spec.Tgt == nil || spec.Type == "" && bound.Has("tgt_type") {
		return nil, false
	}
	inv, err := s.await(ctx)
	if err != nil {
		return nil, false
	}
	settings := s.opts.Config.Current()
	matcher := target.Compile(spec, settings.Targeting())
	if value.Truthy(settings.Opts.Get("enable_ssh_minions")) || value.Truthy(settings.Opts.Get("key_cache")) ||
		inv.keysViaMaster() && !s.bus.heardSince(time.Now()) ||
		inv.dataViaMaster() && (inv.noDataEvents || matcher.UsesPillar() || !s.bus.heardSince(time.Now())) {
		return nil, false
	}
	known, ids, ok := inv.predictNow(ctx, matcher)
	found := value.NewMap()
	for _, id := range ids {
		i, isMinion := known.find(id)
		if !isMinion {
			return nil, false
		}
		grains, _ := packed.Plain(known.Minions[i].Grains).(*value.Map)
		if grains == nil {
			grains, ok = value.NewMap(), ok && !known.Minions[i].Cached
		}
		if known.versions[i].pillarAt != 0 && known.Minions[i].Pillar == nil {
			return nil, false // The master reads the pillar too, and may fail on it.
		}
		found.Append(id, grains)
	}
	return found, ok
}

// predictNow gives the master's prediction from the files as they are at this moment, whatever watching has yet to report.
func (inv *inventory) predictNow(ctx context.Context, matcher *target.Matcher) (known *snapshot, ids []string, ok bool) {
	onData := matcher.UsesPillar() || matcher.Uses(target.Grain, target.GrainPCRE, target.IPCIDR)
	known, err := inv.read(ctx)
	if err != nil {
		return nil, nil, false
	}
	if onData && inv.dataDir != "" {
		inv.markChanged(known, 0, len(known.Minions))
	} else if predicted, err := matcher.Predict(known.Fleet); err == nil && inv.dataDir != "" {
		for _, id := range predicted.Minions {
			if i, isMinion := known.find(id); isMinion {
				inv.markChanged(known, i, i+1)
			}
		}
	}
	known, err = inv.read(ctx)
	if err != nil {
		return nil, nil, false
	}
	for i := range known.Minions {
		// On bad data the master fails in ways of its own.
		if m := &known.Minions[i]; onData && m.Cached && (m.Grains == nil || m.Pillar == nil && matcher.UsesPillar()) {
			return nil, nil, false
		}
	}
	predicted, err := matcher.Predict(known.Fleet)
	// The master's answer names resources too, and it may take an id that is no minion's for one that is not registered.
	unsure := inv.resources != nil && (len(known.Resources) > 0 || len(predicted.Minions) == 0 || len(predicted.Missing) > 0)
	return known, predicted.Minions, err == nil && !unsure
}
