package api

import (
	"encoding/json"
	"time"
)

// Compliance is how a minion stood at its last highstate.
type Compliance string

// The verdicts on a highstate.
const (
	ComplianceCompliant Compliance = "compliant" // Every state held, or was made to hold.
	ComplianceDrifted   Compliance = "drifted"   // A dry run found changes to make.
	ComplianceFailed    Compliance = "failed"    // A state failed, or the states could not be compiled.
)

// Highstate is a whole, unaltered highstate of a minion. It is kept after its job has expired.
type Highstate struct {
	JID    string     `json:"jid" example:"20270102150405123456"`
	Time   time.Time  `json:"time"`
	Status Compliance `json:"status"`
}

// Minion is a minion whose key is accepted.
type Minion struct {
	ID string `json:"id" example:"web1"`
	// Grains maps the cached grains. It is null if there are none, or the caller may not read them.
	Grains json.RawMessage `json:"grains"`
	// CachedAt is when the master last cached the minion's grains and pillar.
	CachedAt *time.Time `json:"cached_at"`
	// LastSeen is the time of the minion's last return or event.
	LastSeen *time.Time `json:"last_seen"`
	//nolint:lll // A line break would become part of the OpenAPI description.
	// SilentSince is when a job was sent after which nothing has been heard from the minion, once the master's timeouts have passed.
	// Only jobs since saltgate last connected to the master's bus count.
	SilentSince *time.Time `json:"silent_since"`
	// LastHighstate gives the minion's compliance. It is the later of the next two, but always last_apply if that failed.
	// Each is null if none is known, or the caller may neither read jobs nor run a highstate on the minion.
	LastHighstate *Highstate `json:"last_highstate"`
	// LastApply is the last highstate that was no dry run.
	LastApply *Highstate `json:"last_apply"`
	// LastDryRun is the last that was one.
	LastDryRun *Highstate `json:"last_dry_run"`
	// HighstateOverdue says that both of those are older than the setting highstate_overdue allows.
	HighstateOverdue bool `json:"highstate_overdue"`
	// ResourceCount is the number of its resources that the caller may see. It is left out if there are none.
	ResourceCount int `json:"resource_count,omitempty"`
	// Salt is left out of lists, and if the grain saltversion or the master's release is not known.
	Salt *MinionSalt `json:"salt,omitempty"`
	// Can is left out of lists.
	Can *MinionPermissions `json:"can,omitempty"`
}

// MinionSalt compares a minion's release of Salt with the master's. Salt supports no minion that is newer.
type MinionSalt struct {
	Version       string `json:"version" example:"3007.17"`
	MasterVersion string `json:"master_version" example:"3008.7"`
	Relation      string `json:"relation" enums:"older,same,newer"`
}

// MinionPermissions says what is worth offering the caller for one minion. The master has the last word.
type MinionPermissions struct {
	ReadHighstates  bool `json:"read_highstates"`
	ReadPillar      bool `json:"read_pillar"`
	ReadMine        bool `json:"read_mine"`
	ListRunning     bool `json:"list_running"`
	ListSchedules   bool `json:"list_schedules"`
	SwitchSchedules bool `json:"switch_schedules"`
	RunSchedules    bool `json:"run_schedules"`
	ListBeacons     bool `json:"list_beacons"`
	SwitchBeacons   bool `json:"switch_beacons"`
}

// MinionList is a page of minions, by id.
type MinionList struct {
	Items []Minion `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}

// MinionStats counts the minions that the caller may see.
type MinionStats struct {
	Total      int              `json:"total"`
	Compliance ComplianceCounts `json:"compliance"`
	// Silent counts those that have a silent_since, whatever their compliance.
	Silent int `json:"silent"`
	// HighstateOverdue counts those of which that is true.
	HighstateOverdue int `json:"highstate_overdue"`
	// HighstatesHidden counts those whose highstates the caller may not see. Their compliance counts as unknown.
	HighstatesHidden int `json:"highstates_hidden"`
	// Grain is null unless one was asked for.
	Grain *GrainCounts `json:"grain"`
}

// ComplianceCounts counts minions by their last highstate.
type ComplianceCounts struct {
	Compliant int `json:"compliant"`
	Drifted   int `json:"drifted"`
	Failed    int `json:"failed"`
	Unknown   int `json:"unknown"`
}

// GrainCounts counts minions by the value of one grain.
type GrainCounts struct {
	Name string `json:"name" example:"os"`
	// Values starts with the most common. A minion whose grain is a list counts once for each member.
	Values []GrainCount `json:"values"`
	// Distinct is the number of values, of which limit are shown.
	Distinct int `json:"distinct"`
	// Absent counts the minions that lack the grain, or in which it is an empty list.
	Absent int `json:"absent"`
	// Unknown counts the minions whose grains are not cached, or may not be read by the caller.
	Unknown int `json:"unknown"`
}

// GrainCount is how many minions have one value of a grain.
type GrainCount struct {
	Value json.RawMessage `json:"value"`
	Count int             `json:"count"`
}

// GrainName is a grain that some minions have.
type GrainName struct {
	Name string `json:"name" example:"os"`
	// Minions counts those that have it, among those whose grains the caller may read.
	Minions int `json:"minions"`
}

// GrainNameList is a page of grains, by name.
type GrainNameList struct {
	Items []GrainName `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
