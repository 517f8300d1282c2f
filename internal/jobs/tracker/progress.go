package tracker

import "time"

// A minion takes its jobs in order, and our questions wait behind them. So one that is still answering earlier jobs
// is not silent, however long its own answer takes.

// maxMinions is far above any fleet. It bounds what forged returns can add.
const maxMinions = 500_000

// progress has what each minion's returns show of its queue.
type progress map[string]minionProgress

type minionProgress struct {
	// lastAt is the time of its latest return, and lastJob is when that job began.
	lastAt, lastJob time.Time
	// newestJob is when the newest job that it has answered began.
	newestJob time.Time
}

// noteProgress follows a return of the bus. A job that is not in memory is an old one.
func (t *Tracker) noteProgress(jid, minion string) {
	if len(t.progress) > maxMinions {
		clear(t.progress)
	}
	p := t.progress[minion]
	p.lastAt = time.Now()
	p.lastJob = time.Time{}
	if j := t.jobs[jid]; j != nil {
		p.lastJob = j.begunAt
	}
	p.newestJob = later(p.newestJob, p.lastJob)
	t.progress[minion] = p
}

// noteBacklogs follows a round of probes. It marks the minions that spent it answering jobs from before the first.
func (t *Tracker) noteBacklogs(j *job) {
	for id, s := range j.slots {
		p := t.progress[j.resources.minionOf(id)]
		if pending(s) && p.lastAt.After(j.askedAt) && p.lastJob.Before(j.firstAskedAt) && !t.caughtUp(j, id) {
			s.alive = true
			s.behind = true
		}
	}
}

// caughtUp reports whether a minion has answered anything that was sent after it was first asked about the job.
func (t *Tracker) caughtUp(j *job, id string) bool {
	return t.progress[j.resources.minionOf(id)].newestJob.After(j.firstAskedAt)
}

// noteQueues precedes a round of probes. A minion that is working on other jobs may have reached its
// process_count_max, and then queues both these jobs and the probes.
func (t *Tracker) noteQueues(probes []probe) {
	working := map[string]bool{}
	for _, j := range t.jobs {
		for minion, s := range j.slots {
			if s.started && pending(s) {
				working[minion] = true
			}
		}
	}
	for _, p := range probes {
		for minion, s := range p.job.slots {
			s.behind = s.behind || working[minion]
		}
	}
}
