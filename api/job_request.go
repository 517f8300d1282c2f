package api

import "encoding/json"

// JobRequest asks for a job.
type JobRequest struct {
	// Kind is local unless given.
	Kind JobKind `json:"kind,omitempty"`
	// Fun is the function's name. A local job also takes a list of names, with a list of arguments for each in arg.
	Fun json.RawMessage `json:"fun"`
	// Arg lists the positional arguments.
	Arg json.RawMessage `json:"arg,omitempty"`
	// Kwarg maps the keyword arguments.
	Kwarg json.RawMessage `json:"kwarg,omitempty"`
	// Tgt selects the minions of a local job: a string, or a list of ids with tgt_type list.
	Tgt json.RawMessage `json:"tgt,omitempty"`
	// TgtType says how to read tgt. It is glob unless given.
	TgtType string `json:"tgt_type,omitempty" example:"glob"`
	// ExprForm is another word for tgt_type.
	ExprForm string `json:"expr_form,omitempty"`
	// Match is another word for tgt_type.
	Match string `json:"match,omitempty"`
	// Delimiter separates the keys in a grain or pillar target. It is a colon unless given.
	Delimiter *string `json:"delimiter,omitempty"`
	// Metadata is a map that is kept with the job, and that the history can be filtered by.
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// Timeout is how many seconds minions have before they are asked whether they are still working.
	// It does not limit the job. It is the master's timeout unless given.
	Timeout *float64 `json:"timeout,omitempty"`
	// Wait delays the answer until the job is over, and adds the first page of its returns.
	Wait bool `json:"wait,omitempty"`
}

// RerunScope selects the minions of a rerun among those of the first job.
type RerunScope string

// The scopes of a rerun.
const (
	RerunAll            RerunScope = "all"              // Every minion that was expected or that answered.
	RerunFailed         RerunScope = "failed"           // Those that failed.
	RerunSilent         RerunScope = "silent"           // Those that gave no sign of having got the job.
	RerunFailedOrSilent RerunScope = "failed_or_silent" // Those of both failed and silent.
	RerunUnknown        RerunScope = "unknown"          // Those that may have run the job already.
	RerunKilled         RerunScope = "killed"           // Those on which it was killed.
)

// RerunRequest asks for a job to run again, as the caller.
type RerunRequest struct {
	// On selects the minions. It has no default.
	On RerunScope `json:"on"`
	// Wait delays the answer until the new job is over, and adds the first page of its returns.
	Wait bool `json:"wait,omitempty"`
}

// The keys of a job's metadata under which a client may keep what its user typed, when it sends the minions' ids.
// A rerun leaves them out, as it has a target of its own.
const (
	TypedTargetKey     = "typed_target"
	TypedTargetTypeKey = "typed_tgt_type"
)

// JobActions says what is worth offering the caller for a job. The master has the last word.
type JobActions struct {
	// Kill is true if the job is running, and the caller may kill it on all its minions.
	Kill bool `json:"kill"`
	// Rerun lists the scopes that select a minion, and on all of whose minions the caller may rerun the job.
	Rerun []RerunOffer `json:"rerun"`
	// RunFunction is true if the caller may run the job's function somewhere, with some arguments.
	RunFunction bool `json:"run_function"`
}

// RerunOffer is one way to run a job again.
type RerunOffer struct {
	On RerunScope `json:"on"`
	// Minions counts those that it would be sent to. A runner or wheel job has one: the master.
	Minions int `json:"minions"`
}
