package api

import (
	"encoding/json"
	"time"
)

// Pillar is a minion's pillar.
type Pillar struct {
	// Data has the pillar's maps and lists. Each other value is ******** unless it is revealed.
	Data     json.RawMessage `json:"data" nullable:"false"`
	Revealed bool            `json:"revealed"`
	// CachedAt is when the master compiled it. It is null if the minion was asked just now.
	CachedAt *time.Time `json:"cached_at"`
}

// Mine is what a minion has sent to the master's mine, by name.
type Mine struct {
	Items []MineEntry `json:"items"`
}

// MineEntry is the last result of one of a minion's mine functions.
type MineEntry struct {
	Name string `json:"name" example:"network.ip_addrs"`
	// Value has its secrets masked.
	Value json.RawMessage `json:"value"`
	// Withheld says that the value is null, as the minion limits its readers with allow_tgt.
	Withheld bool `json:"withheld"`
}

// MinionSchedules is a minion's own schedule, by name.
type MinionSchedules struct {
	// Enabled is false if the minion's scheduler is off, so that no entry runs.
	Enabled bool             `json:"enabled"`
	Items   []MinionSchedule `json:"items"`
}

// MinionSchedule is one entry of a minion's own schedule.
type MinionSchedule struct {
	Name    string  `json:"name" example:"nightly"`
	Fun     *string `json:"fun" example:"state.apply"`
	Enabled bool    `json:"enabled"`
	// InPillar says that the entry comes from pillar, so Salt cannot enable or disable it.
	InPillar bool `json:"in_pillar"`
	// Settings maps the rest of the entry, such as cron, seconds and args, with secrets and inline pillar masked.
	Settings json.RawMessage `json:"settings" nullable:"false"`
}

// Beacons are a minion's beacons, by name.
type Beacons struct {
	// Enabled is false if all of them are off.
	Enabled bool     `json:"enabled"`
	Items   []Beacon `json:"items"`
}

// Beacon is something that a minion watches, and fires events about.
type Beacon struct {
	Name    string `json:"name" example:"diskusage"`
	Enabled bool   `json:"enabled"`
	// InPillar says that the beacon comes from pillar, so Salt cannot enable or disable it.
	InPillar bool `json:"in_pillar"`
	// Settings maps the rest of its configuration, with secrets masked.
	Settings json.RawMessage `json:"settings" nullable:"false"`
}

// RunningJobs are the jobs that a minion is working on, oldest first.
type RunningJobs struct {
	Items []RunningJob `json:"items"`
}

// RunningJob is a job as the minion that runs it tells of it.
type RunningJob struct {
	JID string `json:"jid" example:"20270102015759174516"`
	// Fun is the function. Several are joined by commas.
	Fun string `json:"fun" example:"state.apply"`
	// Arg and Kwarg have their secrets and inline pillar masked.
	Arg   json.RawMessage `json:"arg"`
	Kwarg json.RawMessage `json:"kwarg"`
	User  *string         `json:"user" example:"admin"`
	// Schedule names the entry of the minion's schedule that started it.
	Schedule *string `json:"schedule" example:"nightly"`
	// PID is the id of its process on the minion.
	PID *int64 `json:"pid"`
}
