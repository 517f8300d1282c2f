package api

import (
	"encoding/json"
	"time"
)

// ReturnStatus is the verdict on one minion's part in a job.
type ReturnStatus string

// The verdicts on a return.
const (
	ReturnPending    ReturnStatus = "pending"     // The minion has not answered yet.
	ReturnSucceeded  ReturnStatus = "succeeded"   // The function ran and reported no failure.
	ReturnFailed     ReturnStatus = "failed"      // The function, or one of its states, failed.
	ReturnNoResponse ReturnStatus = "no_response" // The minion did not answer, and nothing says that it got the job.
	ReturnUnknown    ReturnStatus = "unknown"     // The job may have run, or may yet, and Salt does not tell more.
	ReturnKilled     ReturnStatus = "killed"      // The minion confirmed that it has killed the job.
)

// Return is one minion's answer to a job, or the master's to a runner or wheel job.
type Return struct {
	Minion     string       `json:"minion" example:"web1"`
	Status     ReturnStatus `json:"status"`
	Retcode    *int         `json:"retcode"`
	ReturnedAt *time.Time   `json:"returned_at"`
	// Value is what the function returned.
	Value json.RawMessage `json:"value"`
	// Truncated says that Salt cut the value, or a part of it, to VALUE_TRIMMED, and that no whole copy was found.
	Truncated bool `json:"truncated"`
	// Unconfirmed says that only the event bus shows the return, so a minion could have forged it. It never succeeds.
	Unconfirmed bool `json:"unconfirmed"`
	// Withheld says that the value is masked, because it holds pillar or secrets that the caller may not read.
	Withheld bool `json:"withheld"`
	// Error says why the return is not a success.
	Error *ReturnError `json:"error"`
	// States lists the results of a state run, in run order. Other functions have none.
	States []State `json:"states,omitempty"`
}

// ReturnErrorKind names a way to fail.
type ReturnErrorKind string

// The kinds of failure.
const (
	ErrorStateFailed ReturnErrorKind = "state_failed" // At least one state failed.
	ErrorRender      ReturnErrorKind = "render_error" // The states could not be compiled, so none ran.

	ErrorBusy ReturnErrorKind = "busy" // Another state run was in progress, so this one did not start.

	ErrorUnknownFunction  ReturnErrorKind = "unknown_function"  // There is no such function.
	ErrorInvalidArguments ReturnErrorKind = "invalid_arguments" // The function does not take these arguments.
	ErrorException        ReturnErrorKind = "exception"         // The function raised an exception.
	ErrorRetcode          ReturnErrorKind = "retcode"           // The function reported a failure.
	ErrorNoKey            ReturnErrorKind = "no_key"            // The id was listed in the target, and has no accepted key.

	ErrorKilled ReturnErrorKind = "killed" // The job was killed. The message says by whom, and when.

	ErrorNoReturn ReturnErrorKind = "no_return" // A runner sent a job of its own, and a minion did not return.
)

// ReturnError says why a return is not a success.
type ReturnError struct {
	Kind    ReturnErrorKind `json:"kind"`
	Message string          `json:"message"`
}

// StateStatus is the result of one state.
type StateStatus string

// The results of a state.
const (
	StateOK          StateStatus = "ok"           // It was already as wanted.
	StateChanged     StateStatus = "changed"      // It made changes.
	StateWouldChange StateStatus = "would_change" // A dry run found changes to make.
	StateFailed      StateStatus = "failed"       // It ran and failed.
	StateSkipped     StateStatus = "skipped"      // It did not run, because a requisite failed.
)

// State is the result of one state in a state run.
type State struct {
	// ID is the state's id in its SLS file.
	ID string `json:"id" example:"nginx-config"`
	// Fun is the state function.
	Fun     string      `json:"fun" example:"file.managed"`
	Name    string      `json:"name" example:"/etc/nginx/nginx.conf"`
	SLS     *string     `json:"sls" example:"nginx"`
	Status  StateStatus `json:"status"`
	Comment string      `json:"comment"`
	// Changes is what the state changed, or would change.
	Changes    json.RawMessage `json:"changes" nullable:"false"`
	DurationMS *float64        `json:"duration_ms"`
	// JID is the job that an orchestration's step started.
	JID *string `json:"jid"`
}

// ReturnList is a page of returns, by minion id.
type ReturnList struct {
	Items []Return `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
