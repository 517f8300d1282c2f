package fleet

import (
	"cmp"
	"encoding/json"
	"maps"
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

// A keyName is a name in one of keyLists.
type keyName struct{ list, name string }

func nameOf(key api.Key) keyName { return keyName{listOfStatus[key.Status], key.ID} }

// A keyring is the master's keys at one moment. It never changes.
type keyring struct {
	// lists holds the sorted names under each of keyLists.
	lists map[string][]string
	// asJSON gives each list as key.list_all returns it.
	asJSON map[string]func() json.RawMessage
}

// with gives a copy of k in which a list has these sorted names, or k itself if nothing would change. k may be nil.
func (k *keyring) with(list string, names []string) *keyring {
	if k == nil {
		k = &keyring{map[string][]string{}, map[string]func() json.RawMessage{}}
	}
	if known, has := k.lists[list]; has && slices.Equal(known, names) {
		return k
	}
	next := &keyring{maps.Clone(k.lists), maps.Clone(k.asJSON)}
	next.lists[list] = names
	next.asJSON[list] = sync.OnceValue(func() json.RawMessage { return value.SpacedJSON(inSaltOrder(slices.Clone(names))) })
	return next
}

// inSaltOrder sorts names as Salt lists them, without regard to letter case.
func inSaltOrder(names []string) []string {
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return names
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
