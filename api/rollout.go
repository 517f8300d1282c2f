package api

import (
	"encoding/json"
	"time"
)

// RolloutRequest asks for a local job to be run in waves.
type RolloutRequest struct {
	JobRequest
	// BatchSize is the number of minions in a wave: a count such as 3, or a percentage such as "10%".
	BatchSize json.RawMessage `json:"batch_size"`
	// Pause is the number of seconds between waves.
	Pause float64 `json:"pause,omitempty"`
	//nolint:lll // A line break would become part of the OpenAPI description.
	// FailureLimit is how many minions may fail or stay silent. One more stops the rollout after its wave. It is 0 unless given.
	FailureLimit int `json:"failure_limit,omitempty"`
}

// RolloutStatus is the state of a rollout, or the verdict on it.
type RolloutStatus string

// The states of a rollout. One that has minions left can be resumed from any but running.
const (
	RolloutRunning    RolloutStatus = "running"    // A wave is running, or another will follow.
	RolloutSucceeded  RolloutStatus = "succeeded"  // Every minion ran the job, and none failed.
	RolloutFailed     RolloutStatus = "failed"     // A minion failed, or the master refused a wave.
	RolloutKilled     RolloutStatus = "killed"     // None failed, and a wave was killed on at least one minion.
	RolloutIncomplete RolloutStatus = "incomplete" // None failed, and at least one was silent or left out.

	RolloutUnknown RolloutStatus = "unknown" // None failed or was silent, and the outcome of at least one is not known.

	RolloutCancelled  RolloutStatus = "cancelled"   // It was cancelled with minions left.
	RolloutNeedsLogin RolloutStatus = "needs_login" // Its owner's login ended. The owner can log in and resume it.
)

// RolloutSummary is a rollout without its lists of minions.
type RolloutSummary struct {
	ID  string `json:"id" example:"20270102150405.123456-k3p5x2ma"`
	Fun string `json:"fun" example:"state.apply"`
	// Arg lists the positional arguments, with secrets masked.
	Arg json.RawMessage `json:"arg" nullable:"false"`
	// Kwarg maps the keyword arguments, with secrets masked.
	Kwarg    json.RawMessage `json:"kwarg" nullable:"false"`
	Tgt      string          `json:"tgt" example:"web*"`
	TgtType  string          `json:"tgt_type" example:"glob"`
	User     string          `json:"user" example:"admin"`
	Metadata json.RawMessage `json:"metadata"`
	// Test says that the job is a dry run.
	Test      bool      `json:"test"`
	StartedAt time.Time `json:"started_at"`
	// EndedAt is null while a wave runs or another will follow.
	EndedAt *time.Time    `json:"ended_at"`
	Status  RolloutStatus `json:"status"`
	// Reason says why the rollout stopped early, or what it is waiting for.
	Reason *string `json:"reason"`
	// Counts sums the waves. Pending includes the minions that have not started, and no_response those left out.
	Counts JobCounts `json:"counts"`
	// BatchSize is the number of minions in a wave.
	BatchSize int `json:"batch_size"`
	// Pause is the number of seconds between waves.
	Pause        float64 `json:"pause"`
	FailureLimit int     `json:"failure_limit"`
}

// Rollout is a job that runs in waves. It outlives its request and a restart.
type Rollout struct {
	RolloutSummary
	// Minions were fixed at the start, and run in this order.
	Minions []string `json:"minions"`
	Waves   []Wave   `json:"waves"`
	// NotStarted names the minions that no wave has been sent to.
	NotStarted []string `json:"not_started"`
	// LeftOut names ids that are in no wave: listed ones without a key, and minions that
	// did not confirm a target on grains, pillar or addresses.
	LeftOut []string `json:"left_out"`
}

// Wave is one job of a rollout.
type Wave struct {
	// Number counts from 1.
	Number int `json:"number"`
	// JID is null until the master has acknowledged the wave, and stays so if it never does.
	JID     *string   `json:"jid"`
	Minions []string  `json:"minions"`
	Status  JobStatus `json:"status"`
	Counts  JobCounts `json:"counts"`
}

// RolloutList is a page of rollouts, newest first.
type RolloutList struct {
	Items []RolloutSummary `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
