package rollout

import (
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
)

// progress is all that changes in a rollout. Its methods are the only changes that there are, and do no I/O.
type progress struct {
	Size         int           `json:"size"`
	Pause        time.Duration `json:"pause"`
	FailureLimit int           `json:"failure_limit"`
	// Total counts the minions that get a wave, and LeftOut those that do not.
	Total   int `json:"total"`
	LeftOut int `json:"left_out"`
	// Silent counts those of LeftOut that were down. They count towards the failure limit, as they would in a wave.
	Silent int `json:"silent,omitempty"`
	// Resources counts the ids at the end of the roster that share no wave with those before them.
	Resources int `json:"resources,omitempty"`

	// LoginID names the login that waves are sent with.
	LoginID string            `json:"login"`
	Status  api.RolloutStatus `json:"status"`
	Reason  string            `json:"reason,omitempty"`
	// Refusal is set when the rollout stopped because a wave could not be sent.
	Refusal api.Code `json:"refusal,omitempty"`
	// Waves counts the waves that are over, and Done sums them.
	Waves int   `json:"waves"`
	Done  tally `json:"done"`
	// Forgiven counts the failures from before the last resume, which the limit leaves aside.
	Forgiven int `json:"forgiven"`
	// Open is the wave that is not over. It is stored before it is sent.
	Open      *wave     `json:"open,omitempty"`
	NextAt    time.Time `json:"next_at,omitzero"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

type wave struct {
	JID     string    `json:"jid,omitempty"`
	BegunAt time.Time `json:"begun_at"`
	Tally   tally     `json:"tally"`
}

type tally struct {
	Succeeded  int `json:"succeeded"`
	Failed     int `json:"failed"`
	NoResponse int `json:"no_response"`
	Unknown    int `json:"unknown"`
	Killed     int `json:"killed"`
}

func tallyOf(c api.JobCounts) tally {
	return tally{c.Succeeded, c.Failed, c.NoResponse, c.Unknown, c.Killed}
}

func (t tally) plus(other tally) tally {
	t.Succeeded += other.Succeeded
	t.Failed += other.Failed
	t.NoResponse += other.NoResponse
	t.Unknown += other.Unknown
	t.Killed += other.Killed
	return t
}

// failures counts the minions that count against the failure limit.
func (t tally) failures() int { return t.Failed + t.NoResponse + t.Unknown + t.Killed }

// of gives the counts among so many minions. Those not in the tally are pending.
func (t tally) of(minions int) api.JobCounts {
	return api.JobCounts{
		Expected: &minions, Succeeded: t.Succeeded, Failed: t.Failed, NoResponse: t.NoResponse, Unknown: t.Unknown,
		Killed: t.Killed, Pending: max(0, minions-t.Succeeded-t.failures()),
	}
}

// span gives the part of the roster that the wave with this index, from 0, is for.
func (p *progress) span(index int) (from, to int) {
	start, end := 0, p.Total-p.Resources
	if minionWaves := (end + p.Size - 1) / p.Size; index >= minionWaves {
		start, end = end, p.Total
		index -= minionWaves
	}
	return min(start+index*p.Size, end), min(start+(index+1)*p.Size, end)
}

// started counts the minions that a wave has been sent to, or may have been.
func (p *progress) started() int {
	from, to := p.span(p.Waves)
	if p.Open != nil {
		return to
	}
	return from
}

func (p *progress) sameWave(other *progress) bool {
	if p.Open == nil || other.Open == nil {
		return p.Waves == other.Waves && p.Open == other.Open
	}
	return p.Waves == other.Waves && p.Open.JID == other.Open.JID && p.Open.BegunAt.Equal(other.Open.BegunAt)
}

func (p *progress) active() bool { return p.Status == api.RolloutRunning || p.Open != nil }

// counts takes the tally so far of the open wave.
func (p *progress) counts(open tally) api.JobCounts {
	return p.Done.plus(open).plus(tally{NoResponse: p.LeftOut}).of(p.Total + p.LeftOut)
}

func (p *progress) beginWave(now time.Time) {
	if p.Status == api.RolloutRunning && p.Open == nil {
		p.Open = &wave{BegunAt: now}
	}
}

// endWave counts the open wave, and decides whether another follows.
func (p *progress) endWave(result tally, now time.Time) {
	p.Open.Tally = result
	p.Open = nil
	p.Waves++
	p.Done = p.Done.plus(result)
	p.NextAt = now.Add(p.Pause)
	switch {
	case p.started() == p.Total:
		p.Status = p.finalStatus()
		p.Reason = ""
	case p.Status == api.RolloutRunning && p.overLimit():
		p.Status = p.finalStatus()
		p.Reason = fmt.Sprintf("%d failed or gave no answer, and the failure limit is %d",
			p.failures()-p.Forgiven, p.FailureLimit)
	}
}

// failures counts all that the failure limit is about, since the start.
func (p *progress) failures() int { return p.Done.failures() + p.Silent }

func (p *progress) overLimit() bool { return p.failures()-p.Forgiven > p.FailureLimit }

// stopBeforeFirstWave stops a new rollout whose silent minions alone exceed the failure limit.
func (p *progress) stopBeforeFirstWave() {
	if !p.overLimit() {
		return
	}
	p.Status = p.finalStatus()
	p.EndedAt = p.StartedAt
	p.Reason = fmt.Sprintf("%d gave no answer to the ping, and the failure limit is %d; resume to go on without them",
		p.Silent, p.FailureLimit)
}

// finalStatus judges the minions that have run as if they were one job. A job's statuses are all rollout statuses too.
func (p *progress) finalStatus() api.RolloutStatus {
	counts := p.counts(tally{})
	counts.Pending = 0
	return api.RolloutStatus(normalize.JobStatus(counts))
}

// withdrawWave takes back the open wave, which surely was not sent. The rollout tries again if the cause will pass.
func (p *progress) withdrawWave(cause *api.Error, retryAt time.Time) {
	p.Open = nil
	if p.Status != api.RolloutRunning {
		return
	}
	p.Reason = cause.Error()
	switch cause.Code {
	case api.MasterUnavailable, api.Unavailable, api.RateLimited:
		p.NextAt = retryAt
	case api.Unauthenticated:
		p.Status = api.RolloutNeedsLogin
		p.Refusal = cause.Code
		p.Reason = "its owner's login has ended"
	default:
		p.Status = api.RolloutFailed
		p.Refusal = cause.Code
	}
}

func (p *progress) cancel(by string) error {
	if p.Status != api.RolloutRunning && p.Status != api.RolloutNeedsLogin {
		return api.Conflict.Errorf("the rollout has already stopped, as %s", p.Status)
	}
	p.Status = api.RolloutCancelled
	p.Reason = "cancelled by " + by
	return nil
}

func (p *progress) resume(loginID string) error {
	switch {
	case p.Status == api.RolloutRunning:
		return api.Conflict.Errorf("the rollout is running")
	case p.started() == p.Total:
		return api.Conflict.Errorf("the rollout has no minion left; rerun a wave's job on those that failed")
	}
	// A new login alone must not stretch the failure limit, or cut a pause short.
	if p.overLimit() {
		p.Forgiven = p.failures()
	}
	p.Status = api.RolloutRunning
	p.Reason = ""
	p.Refusal = ""
	p.LoginID = loginID
	return nil
}
