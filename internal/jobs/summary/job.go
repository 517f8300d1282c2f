// Package summary has the short forms that the job index stores: a job without its returns, and a return without its
// value. It does no I/O.
package summary

import (
	"fmt"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Job is a job without its returns. Packed, it is the body of the job's row in the index, so fields are only ever added.
type Job struct {
	// Load.Minions is empty if it is known, as each minion has a row of its own.
	Load   normalize.Load `msgpack:"-"`
	Status api.JobStatus  `msgpack:"s"`
	Tally  Tally          `msgpack:"n"`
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
	// KilledBy and KilledAt are the user and the time of the first kill that took effect.
	KilledBy string    `msgpack:"kb,omitempty"`
	KilledAt time.Time `msgpack:"ka,omitempty"`
	// SilentSyndics are those that gave no sign of having got the job, sorted.
	SilentSyndics []string `msgpack:"y,omitempty"`
	// Unconfirmed counts the returns that are.
	Unconfirmed int `msgpack:"u,omitempty"`
	// StatesTook is the time of the job's states, if nothing else tells how long the job took.
	StatesTook time.Duration `msgpack:"d,omitempty"`
}

// Tally counts a job's minions by status.
type Tally struct {
	Pending    int `msgpack:"p,omitempty"`
	Succeeded  int `msgpack:"s,omitempty"`
	Failed     int `msgpack:"f,omitempty"`
	NoResponse int `msgpack:"n,omitempty"`
	Unknown    int `msgpack:"u,omitempty"`
	Killed     int `msgpack:"k,omitempty"`
}

// Add adds n minions of a status. n may be negative.
func (t *Tally) Add(status api.ReturnStatus, n int) {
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
	case api.ReturnKilled:
		t.Killed += n
	}
}

type packedJob struct {
	Job  *Job   `msgpack:"s"`
	Load []byte `msgpack:"l"`
	// KnowsOwner is false in a job that was stored before saltgate knew principals.
	KnowsOwner bool `msgpack:"w"`
}

// Pack gives the body of the job's row.
func (j *Job) Pack() ([]byte, error) {
	return msgpack.Marshal(packedJob{Job: j, Load: j.Load.Pack(), KnowsOwner: true})
}

// Unpack reads the body of a row.
func Unpack(row index.Row) (Job, error) {
	var job Job
	packed := packedJob{Job: &job}
	err := msgpack.Unmarshal(row.Body, &packed)
	if err == nil {
		job.Load, err = normalize.UnpackLoad(packed.Load)
	}
	if err != nil {
		return job, fmt.Errorf("job %s in the index: %w", row.JID, err)
	}
	if !packed.KnowsOwner {
		job.Load.Owner = job.Load.User
	}
	return job, nil
}

// Counts gives the tally as the API shows it.
func (j *Job) Counts() api.JobCounts {
	t := j.Tally
	counts := api.JobCounts{
		Pending: t.Pending, Succeeded: t.Succeeded, Failed: t.Failed, NoResponse: t.NoResponse, Unknown: t.Unknown,
		Killed: t.Killed,
	}
	known := t.Pending + t.Succeeded + t.Failed + t.NoResponse + t.Unknown + t.Killed
	if j.Load.KnowsTargeted() && known >= j.Load.BatchTotal {
		counts.Expected = &known
	}
	return counts
}

// Hidden reports whether lists leave the job out unless they are asked for housekeeping.
func (j *Job) Hidden() bool { return j.Own || j.Twin || j.Load.Housekeeping() }

// DiscardsValues reports whether only the verdicts on the job's returns are kept. The results of saltgate's own calls
// may be whole files or the job cache itself.
func (j *Job) DiscardsValues() bool { return j.Own || j.Load.NoCache }

// KeepsSecrets reports whether the job's stored results are secret.
func (j *Job) KeepsSecrets() bool {
	return !j.DiscardsValues() && j.Load.Secrecy() != normalize.NotSecret
}

// Fun gives the job's function, or its functions with commas between them.
func (j *Job) Fun() string { return strings.Join(j.Load.Fun, ",") }

// Started gives the time in the job's jid.
func (j *Job) Started() time.Time {
	started, _ := normalize.JIDTime(j.Load.JID)
	return started
}

// Shape gives the attributes with few values, by which the index finds the job.
func (j *Job) Shape() index.Shape {
	return index.Shape{
		Kind: j.Load.Kind, Fun: j.Fun(), User: j.Load.User, Owner: j.Load.Owner, Status: j.Status, Hidden: j.Hidden(),
	}
}

// Labels gives the job's metadata and parent, by which the index finds it.
func (j *Job) Labels() []index.Term {
	var labels []index.Term
	for key, v := range j.Load.Metadata.All() {
		labels = append(labels, index.MetadataLabel(value.KeyText(key), plainText(v)))
	}
	if j.Parent != "" {
		labels = append(labels, index.ParentLabel(j.Parent))
	}
	return labels
}

// plainText gives a string itself, and anything else as JSON. A filter must give this to match a value of the metadata.
func plainText(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(value.JSON(v))
}

// IntentKey is the key of a job's metadata under which saltgate marks a job that must run at most once.
const IntentKey = "saltgate_intent"

// WithoutIntent gives metadata as its user wrote it.
func WithoutIntent(metadata *value.Map) *value.Map {
	if !metadata.Has(IntentKey) {
		return metadata
	}
	if metadata.Len() == 1 {
		return nil
	}
	metadata = metadata.Clone()
	metadata.Delete(IntentKey)
	return metadata
}
