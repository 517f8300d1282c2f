package api

import (
	"encoding/json"
	"time"
)

// LoginRequest holds what the master's external_auth checks.
type LoginRequest struct {
	Username string `json:"username" example:"admin"`
	Password string `json:"password" example:"admin" format:"password"`
	// Eauth names the master's authentication module. It may be left out when the master has only one.
	Eauth string `json:"eauth,omitempty" example:"file"`
}

// Login is a successful login.
type Login struct {
	// Token is a JWT. Send it as `Authorization: Bearer TOKEN`.
	Token string `json:"token"`
	// ExpiresAt is when the master ends the login.
	ExpiresAt time.Time `json:"expires_at"`
}

// Me describes the caller.
type Me struct {
	User      string    `json:"user" example:"admin"`
	Eauth     string    `json:"eauth" example:"file"`
	Groups    []string  `json:"groups"`
	ExpiresAt time.Time `json:"expires_at"`
	// ACL is the list of external_auth rules that apply to the caller now.
	ACL json.RawMessage `json:"acl"`
	Can Permissions     `json:"can"`
}

// Permissions says which reads and kinds of job are open to the caller.
type Permissions struct {
	// ReadAllJobs is false for a caller who sees only their own jobs.
	ReadAllJobs bool `json:"read_all_jobs"`
	ReadKeys    bool `json:"read_keys"`
	ListFiles   bool `json:"list_files"`
	// ReadFiles covers the content of files and top files.
	ReadFiles bool `json:"read_files"`
	// ReadAllEvents is false for a caller who hears only of jobs that they may read.
	ReadAllEvents bool `json:"read_all_events"`
	// Everything is true for a caller with `.*`, `@runner` and `@wheel`.
	Everything bool `json:"everything"`
}

// Health is the answer of /healthz and /readyz.
type Health struct {
	// Status is "ok", or "unavailable" when a check fails.
	Status string        `json:"status" enums:"ok,unavailable"`
	Checks []HealthCheck `json:"checks"`
}

// HealthCheck is the state of one thing that saltgate depends on.
type HealthCheck struct {
	Name string `json:"name" example:"master"`
	OK   bool   `json:"ok"`
	// Detail is the cause of a failure, or progress. It may be empty.
	Detail string `json:"detail"`
}
