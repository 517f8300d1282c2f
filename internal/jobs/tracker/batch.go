package tracker

import (
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// maxWavePatience bounds the wait between two waves. A wave that comes later opens the job again.
const maxWavePatience = time.Hour

// mayBeBatch reports whether news of a batch can be about this job. Any minion can fire such news, for any jid,
// and the master stores it. It must not give another job a new target or more minions.
func (j *job) mayBeBatch() bool { return !j.Sent && j.Load.MayBeBatch() }

// followBatch keeps a job of salt -b open between its waves. If its command dies without a word, the wait runs out,
// and the minions that got no wave are found silent like any others. e is nil for a record of the job cache.
func (j *job) followBatch(record normalize.Record, e *link.Event) {
	if record.Batch == nil {
		if e != nil && j.Load.BatchTotal > 0 {
			j.expectAgain(record.Load.Minions)
		}
		return
	}
	// The stored state is read again and again, so only its first reading is a sign of life.
	news := e != nil || j.wavePatience == 0 && j.Tally.Pending > 0
	j.wavePatience = max(j.wavePatience, min(record.Batch.Patience, maxWavePatience))
	switch {
	case record.Batch.Over:
		j.wavesUntil = time.Time{}
	case news:
		j.wavesUntil = time.Now().Add(max(j.wavePatience, j.timeout+j.gather) + j.gather)
	}
	// Only the stored state has the minions and the pause of a batch that the master drives.
	if e != nil && j.wavePatience == 0 {
		j.rereads = max(j.rereads, 1)
	}
}

// expectAgain takes back the silence of minions whose wave has come after all.
func (j *job) expectAgain(minions []string) {
	for _, minion := range minions {
		if s := j.slots[minion]; s != nil && !s.Answered && !pending(s) {
			j.set(minion, func(s *slot) { s.Status = api.ReturnPending })
			j.postponeProbe(time.Now())
		}
	}
}
