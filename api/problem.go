// Package api is the schema of /api/v1: its types, with the comments that become
// the OpenAPI document. It imports nothing of ours.
package api

import (
	"fmt"
	"net/http"
)

// Code names a kind of problem. Codes are stable, so programs may branch on them.
type Code string

// The problem codes. Status gives each one's HTTP status.
const (
	InvalidRequest      Code = "invalid_request"       // The body, a field or a parameter is malformed or unknown.
	InvalidTarget       Code = "invalid_target"        // The target is malformed, or its keywords disagree.
	InvalidPath         Code = "invalid_path"          // The path leaves the file roots or is malformed.
	Unauthenticated     Code = "unauthenticated"       // The login is absent, wrong, expired or revoked.
	Forbidden           Code = "forbidden"             // The login is good, and lacks the right.
	ClientDisabled      Code = "client_disabled"       // The master's netapi_enable_clients does not list the client.
	NotFound            Code = "not_found"             // No such thing, or none that the caller may see.
	UnknownEnvironment  Code = "unknown_environment"   // The file server has no such environment.
	MethodNotAllowed    Code = "method_not_allowed"    // The route does not take this method.
	Conflict            Code = "conflict"              // The request does not fit the present state.
	PreconditionFailed  Code = "precondition_failed"   // An ETag or a fingerprint is not the expected one.
	TooLarge            Code = "too_large"             // The request is past a stated limit.
	RangeNotSatisfiable Code = "range_not_satisfiable" // The byte range lies outside the file.
	NoMatch             Code = "no_match"              // The target matches no minion. Nothing ran.
	RateLimited         Code = "rate_limited"          // Too many requests at once. Nothing ran.
	Internal            Code = "internal"              // A fault in saltgate; the log has the cause.
	Unsupported         Code = "unsupported"           // This link or backend cannot do that.
	MasterError         Code = "master_error"          // The master answered with an error of its own.
	MasterUnavailable   Code = "master_unavailable"    // The master cannot be reached. Nothing ran, so a retry is safe.
	Unavailable         Code = "unavailable"           // A store is down or not read yet. A retry is safe.
	OutcomeUnknown      Code = "outcome_unknown"       // The job was sent and not acknowledged. It may have run.
)

var statuses = map[Code]int{
	InvalidRequest:      http.StatusBadRequest,
	InvalidTarget:       http.StatusBadRequest,
	InvalidPath:         http.StatusBadRequest,
	Unauthenticated:     http.StatusUnauthorized,
	Forbidden:           http.StatusForbidden,
	ClientDisabled:      http.StatusForbidden,
	NotFound:            http.StatusNotFound,
	UnknownEnvironment:  http.StatusNotFound,
	MethodNotAllowed:    http.StatusMethodNotAllowed,
	Conflict:            http.StatusConflict,
	PreconditionFailed:  http.StatusPreconditionFailed,
	TooLarge:            http.StatusRequestEntityTooLarge,
	RangeNotSatisfiable: http.StatusRequestedRangeNotSatisfiable,
	NoMatch:             http.StatusUnprocessableEntity,
	RateLimited:         http.StatusTooManyRequests,
	Internal:            http.StatusInternalServerError,
	Unsupported:         http.StatusNotImplemented,
	MasterError:         http.StatusBadGateway,
	MasterUnavailable:   http.StatusServiceUnavailable,
	Unavailable:         http.StatusServiceUnavailable,
	OutcomeUnknown:      http.StatusGatewayTimeout,
}

// Status is the HTTP status that goes with the code in /api/v1.
func (c Code) Status() int { return statuses[c] }

// Error makes a Code the target of errors.Is.
func (c Code) Error() string { return string(c) }

// Errorf makes an error of this code. Its text goes to the caller, so it names the cause and holds no secret.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{Code: c, Err: fmt.Errorf(format, args...)}
}

// Error is a failure that the caller may be told about.
type Error struct {
	Code Code
	Err  error
	// Position and Fix are set for a mistake in a target.
	Position *int
	Fix      *string
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap lets errors.Is find the code, and whatever the text wraps.
func (e *Error) Unwrap() []error { return []error{e.Code, e.Err} }

// Problem is the body of every error (RFC 9457).
type Problem struct {
	// Title is the name of the HTTP status.
	Title string `json:"title" example:"Unprocessable Entity"`
	// Status is the HTTP status.
	Status int  `json:"status" example:"422"`
	Code   Code `json:"code"`
	// Detail names the cause, for people.
	Detail string `json:"detail" example:"no minion matches the glob target \"wbe*\""`
	// RequestID finds the request in saltgate's log. Every answer also has it in the header X-Request-Id.
	RequestID string `json:"request_id" example:"9f2c41d07b3ae855"`
	// Position is where a target goes wrong, in characters from 0.
	Position *int `json:"position,omitempty"`
	// Fix is the target that was probably meant.
	Fix *string `json:"fix,omitempty"`
}
