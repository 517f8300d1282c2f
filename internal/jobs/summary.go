package jobs

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// summary is a job without its returns: the body of its row in the index.
type summary struct {
	// Load.Minions is empty if it is known, as each minion has a row of its own.
	Load   normalize.Load `msgpack:"-"`
	Status api.JobStatus  `msgpack:"s"`
	Tally  tally          `msgpack:"n"`
	// LastReturn is the time of the latest return, and GivenUp is when the rest were judged silent.
	LastReturn time.Time `msgpack:"r,omitempty"`
	GivenUp    time.Time `msgpack:"g,omitempty"`
	Parent     string    `msgpack:"p,omitempty"`
	// Own marks a call under saltgate's own identity. Its results are not kept.
	Own bool `msgpack:"o,omitempty"`
	// Sent marks a job that saltgate sent itself.
	Sent bool `msgpack:"x,omitempty"`
	// Twin marks the inner job of a wheel call whose outer job is indexed too.
	Twin bool `msgpack:"t,omitempty"`
}

// tally counts a job's minions by status.
type tally struct {
	Pending    int `msgpack:"p,omitempty"`
	Succeeded  int `msgpack:"s,omitempty"`
	Failed     int `msgpack:"f,omitempty"`
	NoResponse int `msgpack:"n,omitempty"`
	Unknown    int `msgpack:"u,omitempty"`
}

func (t *tally) add(status api.ReturnStatus, n int) {
	switch status {
	case api.ReturnPending:
		t.Pending += n
	case api.ReturnSucceeded:
		t.Succeeded += n
	case api.ReturnFailed:
		t.Failed += n
	case api.ReturnNoResponse:
		t.NoResponse += n
	case api.ReturnUnknown:
		t.Unknown += n
	}
}

type packedSummary struct {
	Summary *summary `msgpack:"s"`
	Load    []byte   `msgpack:"l"`
}

func (s *summary) pack() ([]byte, error) {
	return msgpack.Marshal(packedSummary{s, s.Load.Pack()})
}

func unpackSummary(row index.Row) (s summary, err error) {
	packed := packedSummary{Summary: &s}
	if err = msgpack.Unmarshal(row.Body, &packed); err == nil {
		s.Load, err = normalize.UnpackLoad(packed.Load)
	}
	if err != nil {
		return s, fmt.Errorf("job %s in the index: %w", row.JID, err)
	}
	return s, nil
}

func (s *summary) counts() api.JobCounts {
	t := s.Tally
	c := api.JobCounts{Pending: t.Pending, Succeeded: t.Succeeded, Failed: t.Failed, NoResponse: t.NoResponse, Unknown: t.Unknown}
	known := t.Pending + t.Succeeded + t.Failed + t.NoResponse + t.Unknown
	if s.Load.KnowsTargeted() && known >= s.Load.BatchTotal {
		c.Expected = &known
	}
	return c
}

func (s *summary) hidden() bool { return s.Own || s.Twin || s.Load.Housekeeping() }

func (s *summary) fun() string { return strings.Join(s.Load.Fun, ",") }

func (s *summary) started() time.Time {
	started, _ := normalize.JIDTime(s.Load.JID)
	return started
}

func (s *summary) shape() index.Shape {
	return index.Shape{Kind: s.Load.Kind, Fun: s.fun(), Owner: s.Load.User, Status: s.Status, Hidden: s.hidden()}
}

func (s *summary) labels() (labels []index.Term) {
	for key, v := range s.Load.Metadata.All() {
		labels = append(labels, index.MetadataLabel(value.KeyText(key), plainText(v)))
	}
	if s.Parent != "" {
		labels = append(labels, index.ParentLabel(s.Parent))
	}
	return labels
}

// plainText gives a string itself, and anything else as JSON. It is what a filter must give to match a value of the metadata.
func plainText(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(value.JSON(v))
}

func (s *summary) ownedBy(caller *auth.Caller) bool {
	return s.Load.User != "" && s.Load.User == caller.Name
}

// showsPillar reports whether the caller may see the job's inline pillar. A nil caller is saltgate itself.
func (s *summary) showsPillar(caller *auth.Caller) bool {
	return caller == nil || s.ownedBy(caller) || caller.Rights().Full()
}

// view gives the job as the caller may see it.
func (s *summary) view(caller *auth.Caller) api.Job { return s.describe(s.showsPillar(caller)) }

func (s *summary) describe(withPillar bool) api.Job {
	load := s.Load
	load.Metadata = withoutMark(load.Metadata)
	if !withPillar {
		masked, _ := normalize.MaskPillar(load.Arg)
		load.Arg, _ = masked.([]any)
	}
	job := load.Job()
	job.Status, job.Counts, job.Housekeeping = s.Status, s.counts(), s.hidden()
	if s.Parent != "" {
		job.ParentJID = new(s.Parent)
	}
	if ended := cmp.Or(s.LastReturn, s.GivenUp); s.Status != api.JobRunning && !ended.IsZero() {
		// The master gives a salt-call job its jid when the return arrives.
		job.EndedAt = new(later(ended, s.started()).UTC())
	}
	return job
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
