package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// client is the name that netapi_enable_clients must list.
	client = "local_batch"
	// metadataKey holds the rollout's id in the metadata of its jobs.
	metadataKey = "saltgate_rollout"
)

// Request asks for a rollout.
type Request struct {
	// Job is a local job. Its function, arguments, target, metadata and timeout count.
	Job jobs.Request
	// BatchSize is a count or a percentage.
	BatchSize string
	// Pause is in seconds.
	Pause        float64
	FailureLimit int
	// Key, if not empty, makes a repeat of the request give the first rollout.
	Key string
}

func (r Request) check() error {
	switch {
	case cmp.Or(r.Job.Kind, api.KindLocal) != api.KindLocal:
		return api.InvalidRequest.Errorf("a rollout runs on minions, so its kind is local, not %.40q", r.Job.Kind)
	case r.Pause < 0 || r.Pause > api.MaxRolloutPause.Seconds():
		return api.InvalidRequest.Errorf("pause must be from 0 to %v seconds", api.MaxRolloutPause.Seconds())
	case r.FailureLimit < 0:
		return api.InvalidRequest.Errorf("failure_limit cannot be negative")
	}
	return r.Job.CheckCall()
}

func (r Request) fields() *value.Map {
	j := r.Job
	return value.NewMap(
		"fun", j.Fun, "arg", j.Arg, "kwarg", j.Kwarg, "metadata", j.Metadata, "timeout", int64(j.Timeout),
		"tgt", j.Target.Tgt, "tgt_type", cmp.Or(j.Target.Type, target.Glob), "delimiter", j.Target.Delimiter,
		"batch_size", r.BatchSize, "pause", r.Pause, "failure_limit", r.FailureLimit,
	)
}

func (r Request) pack() []byte { return value.Pack(r.fields()) }

func unpackRequest(packed []byte) (Request, error) {
	unpacked, err := value.Unpack(packed)
	m, _ := unpacked.(*value.Map)
	number := func(key string) float64 {
		n, _ := value.Number(m.Get(key))
		return n
	}
	return Request{
		Job: jobs.Request{
			Fun: m.Get("fun"), Arg: m.List("arg"), Kwarg: m.Map("kwarg"), Metadata: m.Get("metadata"),
			Timeout: time.Duration(number("timeout")),
			Target:  target.Spec{Tgt: m.Get("tgt"), Type: m.Text("tgt_type"), Delimiter: m.Text("delimiter")},
		},
		BatchSize: m.Text("batch_size"), Pause: number("pause"), FailureLimit: int(number("failure_limit")),
	}, err
}

// shown gives the job without its secrets.
func (r Request) shown(t api.Target) normalize.Load {
	keywords := r.Job.Kwarg.Clone()
	keywords.Set(saltarg.Marker, true)
	return normalize.ParseLoad("", value.NewMap(
		"fun", r.Job.Fun, "arg", append(slices.Clone(r.Job.Arg), keywords), "metadata", r.Job.Metadata,
		"tgt", t.Tgt, "tgt_type", t.TgtType,
	))
}

// markAsPart marks a job as a part of the rollout.
func markAsPart(id string, job jobs.Request) jobs.Request {
	metadata, _ := job.Metadata.(*value.Map)
	metadata = metadata.Clone()
	metadata.Set(metadataKey, id)
	job.Metadata = metadata
	job.Client = client
	return job
}
