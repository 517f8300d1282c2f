package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/pyre"
)

// KeyLists is the master's keys at one moment, under Salt's names for its lists, such as minions_pre.
type KeyLists struct {
	inventory *inventory
	ring      *keyring
}

// KeyLists gives the keys, or false if they cannot be read or may be out of date. It checks no right.
func (s *Service) KeyLists(ctx context.Context) (KeyLists, bool) {
	inv, err := s.await(ctx)
	if err != nil || inv.keysViaMaster() && !s.bus.heardSince(time.Now()) {
		return KeyLists{}, false
	}
	ring, err := inv.keys.keys(ctx)
	return KeyLists{inv, ring}, err == nil
}

// InvalidateKeys makes the next read fetch the keys again. Call it after a request that may have changed one.
func (s *Service) InvalidateKeys() { s.current().keys.forget() }

// Lists names the lists, in the order of the master's answers. The caller must not change the result.
func (k KeyLists) Lists() []string {
	if k.inventory.release.KeepsKeysInCache() {
		return []string{pendingList, rejectedList, acceptedList, deniedList, localList}
	}
	return keyLists
}

// JSON gives one list as key.list_all returns it.
func (k KeyLists) JSON(list string) json.RawMessage { return k.ring.asJSON[list]() }

// Matching gives the names in a list that fit any of the comma-separated globs, in Salt's order.
func (k KeyLists) Matching(list, globs string) []string {
	var names []string
	for glob := range strings.SplitSeq(globs, ",") {
		names = append(names, pyre.CompileGlob(glob).Among(k.ring.lists[list])...)
	}
	slices.Sort(names)
	return inSaltOrder(names)
}

// OnDisk reports whether saltgate reads the key files itself, which Fingerprint needs.
func (k KeyLists) OnDisk() bool { return !k.inventory.keysViaMaster() }

// Fingerprint gives the fingerprint of a key file, or nil if that cannot be read.
func (k KeyLists) Fingerprint(list, name string) *string {
	folders, ok := k.inventory.keys.(*keyFolders)
	if !ok {
		return nil
	}
	return folders.fingerprintOf(keyName{list, name})
}
