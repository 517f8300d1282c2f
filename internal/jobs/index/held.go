package index

import (
	"strings"
	"sync"
)

// generation is the least number of its latest jids that a writer remembers one by one.
const generation = 4096

// held tells the index's one writer that a job is new, without a query. Jobs are not written in the order of their jids.
type held struct {
	mu sync.Mutex
	// floor sorts at or after every stored jid that is in neither set.
	floor         string
	recent, older map[string]bool
}

// may is always true for a nil held, which is a reader's.
func (h *held) may(jid string) bool {
	if h == nil {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return jid <= h.floor || h.recent[jid] || h.older[jid]
}

func (h *held) add(jid string) {
	if h == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.recent == nil || len(h.recent) == generation {
		for forgotten := range h.older {
			h.floor = max(h.floor, forgotten)
		}
		h.recent, h.older = map[string]bool{}, h.recent
	}
	h.recent[strings.Clone(jid)] = true
}
