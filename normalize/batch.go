package normalize

import (
	"path"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// BatchProgress says how far a batch is. From Salt 3008 on, salt -b is one job: it is published again for each wave,
// to a list of that wave's minions. Only the batch's own events and state tell of its target and its other minions.
type BatchProgress struct {
	// Over says that no wave will follow, whether or not every minion has had one.
	Over bool
	// Patience is how long the batch may be quiet and still go on, or 0 if the source does not tell.
	Patience time.Duration
}

// MayBeBatch reports whether what is known of a job fits a batch, whose waves all go to lists of minions.
func (l Load) MayBeBatch() bool {
	forMinions := l.Kind == "" || l.Kind == api.KindLocal
	return l.BatchTotal > 0 || forMinions && (l.Tgt == nil || l.TgtType == "list")
}

// fromBatchEvent reads salt/batch/JID/STEP. The salt command sends the batch's whole state with each event.
// The master, which drives salt -b --async, sends only counts.
func fromBatchEvent(jid, step string, data *value.Map) (Record, bool) {
	over := step == "complete" || step == "halted"
	if !over && step != "new" && step != "progress" {
		return Record{}, false
	}
	record, ok := FromBatchState(jid, data.Map("state"))
	if !ok {
		total, _ := value.Number(first(data, "total_minions", "total"))
		record = Record{Load: batchLoad(jid, data, nil, int(total)), Batch: &BatchProgress{}}
	}
	record.Batch.Over = over
	return record, record.Load.Fun != nil
}

// FromBatchState reads the state of a batch, as its events carry it and the master stores it.
func FromBatchState(jid string, state *value.Map) (Record, bool) {
	minions := value.Strings(state.Get("all_minions"))
	if len(minions) == 0 {
		return Record{}, false
	}
	var seconds float64
	for _, key := range []string{"batch_wait", "timeout", "gather_job_timeout"} {
		n, _ := value.Number(state.Get(key))
		seconds += n
	}
	drained := !value.Truthy(state.Get("pending")) && !value.Truthy(state.Get("active"))
	progress := BatchProgress{
		Over:     drained || value.Truthy(state.Get("halted")),
		Patience: time.Duration(seconds * float64(time.Second)),
	}
	return Record{Load: batchLoad(jid, state, minions, len(minions)), Batch: &progress}, true
}

// batchLoad leaves the arguments and the owner to the waves. A batch gives the master's own account as its user.
func batchLoad(jid string, m *value.Map, minions []string, total int) Load {
	l := Load{JID: jid, Kind: api.KindLocal, Published: true, Minions: union(minions, nil), BatchTotal: total}
	l.setCall(m.Get("fun"), nil)
	l.setTarget(m)
	// The salt command calls every target a glob, whichever option it was given.
	pattern, isText := l.Tgt.(string)
	matches := func(id string) bool {
		matched, _ := path.Match(pattern, id)
		return matched
	}
	switch {
	case l.Tgt != nil && !isText:
		l.TgtType = "list"
	case l.TgtType == "glob" && !slices.ContainsFunc(minions, matches):
		l.TgtType = ""
	}
	// A batch leaves out the minions that do not answer its ping. Those that its target names still count.
	if l.TgtType == "list" {
		named, _ := l.Named()
		l.Minions = union(l.Minions, named)
	}
	return l
}
