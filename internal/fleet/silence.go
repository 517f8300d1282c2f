package fleet

import (
	"sync"
	"time"
)

// questions holds, for each minion, the time of the first job sent to it since it was last heard from.
// A minion that works on a long job is not silent, as it answers the probes that follow.
type questions struct {
	mu    sync.RWMutex
	first map[string]time.Time
}

// forget is for a gap in the bus, in which the answers may have been lost.
func (q *questions) forget() {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.first)
}

// noteJob takes note that the master has sent a job to these minions.
func (s *Service) noteJob(ids []string, at time.Time) {
	q := &s.questions
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.first == nil || len(q.first) > maxHistories {
		q.first = map[string]time.Time{}
	}
	for _, id := range ids {
		if !q.first[id].After(s.activity.of(id).lastSeen) {
			q.first[id] = at.Truncate(time.Microsecond)
		}
	}
}

// silentSince is zero unless the minion has left a job unanswered for longer than the master waits.
func (l *listing) silentSince(i int) time.Time {
	id := l.Minions[i].ID
	l.questions.mu.RLock()
	asked := l.questions.first[id]
	l.questions.mu.RUnlock()
	if asked.IsZero() || asked.After(l.overdue) || !asked.After(l.activity.of(id).lastSeen) {
		return time.Time{}
	}
	return asked
}
