package api

import (
	"encoding/json"
	"time"
)

// AuditAction is what somebody did or tried.
type AuditAction string

// The actions in the audit trail.
const (
	AuditLogin  AuditAction = "login"  // A login by password or single sign-on.
	AuditLogout AuditAction = "logout" // The end of a login.

	//nolint:lll // swag takes the OpenAPI description only from a comment at the end of the line.
	AuditJob AuditAction = "job" // A local, runner, wheel or ssh call, from either dialect. Key changes, kills and waves are jobs.

	AuditWebhook          AuditAction = "webhook"           // An event put on the master's bus.
	AuditRolloutStart     AuditAction = "rollout_start"     // A new rollout.
	AuditRolloutCancel    AuditAction = "rollout_cancel"    // A rollout was cancelled.
	AuditRolloutResume    AuditAction = "rollout_resume"    // A rollout was resumed.
	AuditTokenCreate      AuditAction = "token_create"      // A new API token.
	AuditTokenRevoke      AuditAction = "token_revoke"      // An API token was revoked.
	AuditPillarReveal     AuditAction = "pillar_reveal"     // A minion's pillar was read with its values.
	AuditRetentionShorten AuditAction = "retention_shorten" // A start with a shorter retention than the stored one.
	AuditRequest          AuditAction = "request"           // Any other request refused for its login or rights.
)

// AuditOutcome is what came of an action.
type AuditOutcome string

// The outcomes of an action.
const (
	AuditAccepted AuditOutcome = "accepted" // It was carried out or started. A job's own verdict is in the job.
	AuditRefused  AuditOutcome = "refused"  // The login or the right was lacking, or a rate limit held it back.
	AuditFailed   AuditOutcome = "failed"   // It did not happen, for another reason.
	AuditUnknown  AuditOutcome = "unknown"  // It was sent to the master, which did not acknowledge it.
)

// AuditRecord is one entry of the audit trail.
type AuditRecord struct {
	ID      string       `json:"id" example:"1798855079174516"`
	Time    time.Time    `json:"time"`
	Action  AuditAction  `json:"action"`
	Outcome AuditOutcome `json:"outcome"`
	// User is null for a request without a good login. For a refused login it is set only if external_auth lists the name.
	User *string `json:"user" example:"admin"`
	// Via is the eauth of the login, or the name of the API token after "token:".
	Via *string `json:"via" example:"pam"`
	// Address is the client's. It is null for a rollout's wave.
	Address *string `json:"address" example:"192.0.2.7"`
	// Subject is what was acted on: a function, an event's tag, a rollout's id, a token's name or a route.
	Subject *string `json:"subject" example:"state.apply"`
	// Arg lists a job's arguments, with secrets and inline pillar masked. Past 8 KiB it is their beginning, as text.
	Arg     json.RawMessage `json:"arg"`
	Tgt     *string         `json:"tgt" example:"web*"`
	TgtType *string         `json:"tgt_type" example:"glob"`
	// Minions are those that the master sent the job to, or whose keys it was about.
	Minions []string `json:"minions"`
	JID     *string  `json:"jid"`
	// Code is the problem's code, if the action was not accepted.
	Code *string `json:"code" example:"forbidden"`
}

// AuditList is a page of the audit trail, newest first.
type AuditList struct {
	Items []AuditRecord `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
