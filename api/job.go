package api

import (
	"encoding/json"
	"time"
)

// JobKind says where a job runs.
type JobKind string

// The kinds of job.
const (
	KindLocal  JobKind = "local"  // On minions.
	KindRunner JobKind = "runner" // On the master, as a runner.
	KindWheel  JobKind = "wheel"  // On the master, as a wheel function.
)

// JobStatus is the verdict on a job.
type JobStatus string

// The verdicts on a job.
const (
	JobRunning    JobStatus = "running"    // An answer is still expected.
	JobSucceeded  JobStatus = "succeeded"  // Every minion answered, and none failed.
	JobFailed     JobStatus = "failed"     // At least one minion failed.
	JobKilled     JobStatus = "killed"     // None failed, and the job was killed on at least one minion.
	JobIncomplete JobStatus = "incomplete" // None failed, and a minion or syndic was silent, or an id has no key.
	JobUnknown    JobStatus = "unknown"    // The job may have run, and Salt does not tell how that went.
)

// JobSource says what started a job.
type JobSource string

// The sources of a job.
const (
	SourceAPI           JobSource = "api"           // saltgate, or a salt-api.
	SourceCLI           JobSource = "cli"           // The command salt or salt-run, on the master.
	SourceSaltCall      JobSource = "salt-call"     // The command salt-call, on a minion.
	SourceSchedule      JobSource = "schedule"      // The schedule of a minion or of the master.
	SourceReactor       JobSource = "reactor"       // The master's reactor.
	SourceOrchestration JobSource = "orchestration" // A step of an orchestration.
)

// Job is one run of a function, whoever started it and whichever job cache stored it.
type Job struct {
	// JID is Salt's id of the job. It is a string, because it does not fit a float.
	JID  string  `json:"jid" example:"20270102015759174516"`
	Kind JobKind `json:"kind"`
	// Fun is the function. Several are joined by commas.
	Fun *string `json:"fun" example:"state.apply"`
	// Arg lists the positional arguments, with secrets masked. With several functions it has a list for each.
	Arg json.RawMessage `json:"arg"`
	// Kwarg maps the keyword arguments, with secrets masked.
	Kwarg json.RawMessage `json:"kwarg"`
	// Tgt is the target as it was published, with nodegroups expanded. A list is joined by commas.
	Tgt     *string `json:"tgt" example:"web*"`
	TgtType *string `json:"tgt_type" example:"glob"`
	// User is the name under which the master recorded the job.
	User *string `json:"user" example:"admin"`
	// Source is what started the job, or null if Salt does not tell.
	Source *JobSource `json:"source"`
	// Schedule names the entry of a schedule that ran the job.
	Schedule *string         `json:"schedule" example:"nightly"`
	Metadata json.RawMessage `json:"metadata"`
	// Test says that the job was a dry run.
	Test      bool       `json:"test"`
	StartedAt *time.Time `json:"started_at"`
	// EndedAt is the time of the last return. It is null while the job runs.
	EndedAt *time.Time `json:"ended_at"`
	// DurationMS is how long the job took. Of salt-call and schedules, Salt tells only how long their states took.
	DurationMS *float64 `json:"duration_ms"`
	// KilledBy and KilledAt tell of the first kill that a minion confirmed.
	KilledBy *string    `json:"killed_by" example:"admin"`
	KilledAt *time.Time `json:"killed_at"`
	// ParentJID is the orchestration that started the job. It is known once that has ended.
	ParentJID *string   `json:"parent_jid"`
	Status    JobStatus `json:"status"`
	Counts    JobCounts `json:"counts"`
	// Missing names the ids in a list target that have no accepted key. They count as no_response.
	Missing []string `json:"missing"`
	// SilentSyndics names the syndics that gave no sign of life, so that minions below them may have missed the job.
	SilentSyndics []string `json:"silent_syndics"`
	// Unconfirmed says that at least one return is unconfirmed.
	Unconfirmed bool `json:"unconfirmed"`
	// Housekeeping marks saltgate's own calls, job lookups and saltutil.find_job, which lists leave out by default.
	Housekeeping bool `json:"housekeeping"`
	// Returns is the first page of returns. Only the answer to a request with wait has it.
	Returns *ReturnList `json:"returns,omitempty"`
}

// JobCounts counts a job's minions by the status of their returns. A runner or wheel job has one: the master.
type JobCounts struct {
	// Expected is the number of minions that should answer, or null if the job cache forgot who was targeted.
	Expected   *int `json:"expected"`
	Succeeded  int  `json:"succeeded"`
	Failed     int  `json:"failed"`
	Pending    int  `json:"pending"`
	NoResponse int  `json:"no_response"`
	Unknown    int  `json:"unknown"`
	Killed     int  `json:"killed"`
}

// JobList is a page of jobs, newest first.
type JobList struct {
	Items []Job `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
	//nolint:lll // A line break would become part of the OpenAPI description.
	// Current is false while the history may lack jobs: during a backfill, or while the master or its job cache is out of reach.
	Current bool `json:"current"`
}
