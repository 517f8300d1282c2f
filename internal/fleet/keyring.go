package fleet

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Salt's names for its lists of keys. All but the last are folders of pki_dir.
const (
	acceptedList = "minions"
	pendingList  = "minions_pre"
	rejectedList = "minions_rejected"
	deniedList   = "minions_denied"
	// localList holds the master's own key files.
	localList = "local"
)

var keyLists = []string{acceptedList, pendingList, rejectedList, deniedList, localList}

var listOfStatus = map[api.KeyStatus]string{
	api.KeyAccepted: acceptedList, api.KeyPending: pendingList, api.KeyRejected: rejectedList, api.KeyDenied: deniedList,
}

// A keyring is the master's keys at one moment. It never changes.
type keyring struct {
	// lists holds the sorted names under each of keyLists.
	lists map[string][]string
	// all gives the minions' keys in the order of keyPosition.
	all func() []api.Key
	// asSalt gives what key.list_all returns.
	asSalt func() *value.Map
	// asJSON is asSalt with each list already encoded.
	asJSON func() *value.Map
}

// withLists gives a keyring with these sorted lists, which is k itself if it has them already.
func (k *keyring) withLists(lists map[string][]string) *keyring {
	if k != nil && !slices.ContainsFunc(keyLists, func(name string) bool { return !slices.Equal(k.lists[name], lists[name]) }) {
		return k
	}
	next := &keyring{lists: lists}
	next.all, next.asSalt = sync.OnceValue(next.merged), sync.OnceValue(next.saltOrder)
	next.asJSON = sync.OnceValue(func() *value.Map {
		encoded := value.NewMap()
		for list, names := range next.asSalt().All() {
			encoded.Append(list, value.SpacedJSON(names))
		}
		return encoded
	})
	return next
}

func keyPosition(key api.Key) string { return key.ID + "\x00" + string(key.Status) }

func (k *keyring) merged() (keys []api.Key) {
	for status, list := range listOfStatus {
		for _, id := range k.lists[list] {
			keys = append(keys, api.Key{ID: id, Status: status})
		}
	}
	slices.SortFunc(keys, func(a, b api.Key) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Status, b.Status)) })
	return keys
}

func (k *keyring) saltOrder() *value.Map {
	all := value.NewMap()
	for _, list := range keyLists {
		names := slices.Clone(k.lists[list])
		slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
		all.Append(list, value.FromStrings(names))
	}
	return all
}

func (k *keyring) has(list, id string) bool {
	_, found := slices.BinarySearch(k.lists[list], id)
	return found
}

// of gives the keys of one id.
func (k *keyring) of(id string) (keys []api.Key) {
	for _, status := range []api.KeyStatus{api.KeyAccepted, api.KeyPending, api.KeyRejected, api.KeyDenied} {
		if k.has(listOfStatus[status], id) {
			keys = append(keys, api.Key{ID: id, Status: status})
		}
	}
	return keys
}
