package replica

import (
	"crypto/cipher"
	"errors"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// topic is what a replica wants of the leader. Asking twice does no harm.
type topic string

const (
	askHistory   topic = "history"
	askLive      topic = "live"
	askFetch     topic = "fetch"
	askCatchUp   topic = "catch up"
	askChanges   topic = "changes"
	askReconcile topic = "reconcile"
	askAudience  topic = "audience"
	askClaim     topic = "claim"
	// askHold announces a call whose results are private, and askAccept ends the hold, with or without a job.
	askHold   topic = "hold"
	askAccept topic = "accept"
	// askState gives a job as it is, and askEnd as it is when it is over or longPoll has passed.
	askState topic = "state"
	askEnd   topic = "end"
)

const (
	longPoll = 5 * time.Second
	// cachePatience bounds the leader's reading of the job cache for one question.
	cachePatience = 15 * time.Second
)

// takes is how long the leader may wait before it answers.
func (t topic) takes() time.Duration {
	switch t {
	case askEnd:
		return longPoll
	case askReconcile, askFetch:
		return cachePatience
	default:
		return 0
	}
}

// question and answer pass between replicas that may differ by a release, so fields are only ever added.
type question struct {
	Topic topic
	JID   string `msgpack:",omitempty"`
	Since uint64 `msgpack:",omitempty"`
	Owner string `msgpack:",omitempty"`
	// ForList says that catching up is for a list of jobs, and ForPage that this takes unwritten ones.
	ForList, ForPage bool `msgpack:",omitempty"`
	// Hold names a call of Fun whose results are private.
	Hold, Fun string          `msgpack:",omitempty"`
	Accepted  *sentAcceptance `msgpack:",omitempty"`
}

type answer struct {
	// Code and Error are those of a failure. Absent says that there is no such job.
	Code     api.Code `msgpack:",omitempty"`
	Error    string   `msgpack:",omitempty"`
	Absent   bool     `msgpack:",omitempty"`
	History  api.HistoryStatus
	Changes  tracker.Excerpt
	Audience summary.Audience
	// Job is a packed summary. Slots lack their bodies, and Page is that of tracker.State if it is small.
	Job         []byte         `msgpack:",omitempty"`
	Slots, Page []index.Return `msgpack:",omitempty"`
	Unwritten   []index.Change `msgpack:",omitempty"`
}

func (a answer) job(jid string) (summary.Job, error) {
	return summary.Unpack(index.Row{JID: jid, Body: a.Job})
}

func (a answer) state(jid string) (tracker.State, error) {
	job, err := a.job(jid)
	return tracker.State{Job: job, Roster: a.Slots, Page: a.Page}, err
}

// sentAcceptance is an acceptance without the secrets that a wheel call's reply may hold.
type sentAcceptance struct {
	Load            []byte
	Own             bool
	Timeout, Gather time.Duration
	// Age is the time since the job was sent.
	Age time.Duration
	// ResultLoad and Result are those of a wheel call's record.
	ResultLoad, Result []byte
}

func forSending(a tracker.Acceptance, age time.Duration) *sentAcceptance {
	sent := &sentAcceptance{Load: a.Load.Pack(), Own: a.Own, Timeout: a.Timeout, Gather: a.Gather, Age: age}
	for _, ret := range a.Result.Returns {
		if a.Own {
			ret.Value = nil // The leader would discard it.
		}
		sent.ResultLoad = a.Result.Load.Pack()
		sent.Result = ret.Pack()
	}
	return sent
}

func (s *sentAcceptance) received() (a tracker.Acceptance, err error) {
	a = tracker.Acceptance{Own: s.Own, Timeout: s.Timeout, Gather: s.Gather}
	a.Load, err = normalize.UnpackLoad(s.Load)
	if err != nil || s.Result == nil {
		return a, err
	}
	load, loadErr := normalize.UnpackLoad(s.ResultLoad)
	ret, retErr := normalize.UnpackReturn(s.Result)
	a.Reply = &link.Event{}
	a.Result = normalize.Record{Load: load, Returns: []normalize.Return{ret}}
	return a, errors.Join(loadErr, retErr)
}

// envelope seals what passes through Redis, as a job's arguments and returns may hold secrets.
type envelope struct{ cipher cipher.AEAD }

func (e envelope) seal(message any) []byte {
	packed, _ := msgpack.Marshal(message) // The messages hold nothing that msgpack lacks.
	return e.cipher.Seal(nil, nil, packed, nil)
}

func (e envelope) open(sealed []byte, message any) error {
	packed, err := e.cipher.Open(nil, nil, sealed, nil)
	if err != nil {
		return err
	}
	return msgpack.Unmarshal(packed, message)
}
