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

// LoginOptions says how one can log in.
type LoginOptions struct {
	// Eauths are the master's authentication modules that take a password.
	Eauths []string `json:"eauths"`
	// SSO says that a browser can sign in at /sso/login?return_to=PATH.
	SSO bool `json:"sso"`
}

// Me describes the caller.
type Me struct {
	User      string    `json:"user" example:"admin"`
	Eauth     string    `json:"eauth" example:"file"`
	Groups    []string  `json:"groups"`
	ExpiresAt time.Time `json:"expires_at"`
	// Token is the name of the API token that the request came with.
	Token *string `json:"token"`
	// GroupsExpireAt is when that token's rights from groups lapse, or did. It is null if it has none from a group.
	GroupsExpireAt *time.Time `json:"groups_expire_at"`
	// ACL is the list of external_auth rules that apply to the caller now.
	ACL json.RawMessage `json:"acl" nullable:"false"`
	Can Permissions     `json:"can"`
}

// Permissions says what is worth offering the caller.
// For jobs it heeds netapi_enable_clients, and the master has the last word.
type Permissions struct {
	// ReadAllJobs is false for a caller who sees only their own jobs.
	ReadAllJobs bool `json:"read_all_jobs"`
	// ReadMinions is true if any minion may show in the inventory or a preview.
	ReadMinions bool `json:"read_minions"`
	ReadKeys    bool `json:"read_keys"`
	ListFiles   bool `json:"list_files"`
	// ReadFiles covers the content of files and top files.
	ReadFiles bool `json:"read_files"`
	// ReadAllEvents is false for a caller who hears only of jobs that they may read.
	ReadAllEvents bool `json:"read_all_events"`
	// Everything is true for a caller with `.*`, `@runner` and `@wheel`, who also reads the audit trail.
	Everything bool `json:"everything"`

	RunLocal    bool `json:"run_local"`
	RunRollouts bool `json:"run_rollouts"`
	RunRunner   bool `json:"run_runner"`
	RunWheel    bool `json:"run_wheel"`
	KillJobs    bool `json:"kill_jobs"`
	AcceptKeys  bool `json:"accept_keys"`
	RejectKeys  bool `json:"reject_keys"`
	DeleteKeys  bool `json:"delete_keys"`

	CreateTokens      bool `json:"create_tokens"`
	CreateWriteTokens bool `json:"create_write_tokens"`
}
