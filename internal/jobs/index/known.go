package index

import (
	"strings"
	"sync"
)

// generation is the least number of its latest jids that a writer remembers one by one.
const generation = 4096

// knownJIDs tells the index's one writer that a job is new, without a query.
// Remembering the greatest jid would not do, as jobs are not written in the order of their jids.
type knownJIDs struct {
	mu sync.Mutex
	// floor sorts at or after every stored jid that is in neither set.
	floor         string
	recent, older map[string]bool
}

// mayHold is always true for a nil knownJIDs, which is a reader's.
func (k *knownJIDs) mayHold(jid string) bool {
	if k == nil {
		return true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return jid <= k.floor || k.recent[jid] || k.older[jid]
}

func (k *knownJIDs) add(jid string) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.recent == nil || len(k.recent) == generation {
		for forgotten := range k.older {
			k.floor = max(k.floor, forgotten)
		}
		k.older = k.recent
		k.recent = map[string]bool{}
	}
	k.recent[strings.Clone(jid)] = true
}
