package api

import (
	"encoding/json"
	"time"
)

// EventType says what an event tells of, and which of its fields are set.
type EventType string

// The types of event.
const (
	EventJobStarted  EventType = "job_started"  // A job has begun. It has job.
	EventJobReturn   EventType = "job_return"   // A minion, or the master, has answered. It has return and counts.
	EventJobEnded    EventType = "job_ended"    // A job has its verdict, or a late return has changed that. It has job.
	EventKey         EventType = "key"          // A key was offered or decided on. It has key.
	EventMinion      EventType = "minion"       // A minion came, went or refreshed its data. It has activity.
	EventFileChanged EventType = "file_changed" // A file of the file server has changed. It has file.
	EventRaw         EventType = "raw"          // An event of Salt's bus, with secrets masked. It has tag and data.
	EventGap         EventType = "gap"          // Events may be missing here. It has gap, and passes every filter.
)

// Event is the data of one server-sent event.
type Event struct {
	// ID names the place after this event, for Last-Event-ID. It is opaque, and has no order.
	ID   string    `json:"id" example:"8f14e45fceea167a5a36dedd4bea2543"`
	Type EventType `json:"type"`
	// Time is when saltgate learnt of it.
	Time time.Time `json:"time"`
	// JID is the job that it belongs to.
	JID *string `json:"jid" example:"20270102015759174516"`
	// Minion is the one minion that it is from or about.
	Minion *string `json:"minion" example:"web1"`

	Job      *Job           `json:"job,omitempty"`
	Return   *Return        `json:"return,omitempty"`
	Counts   *JobCounts     `json:"counts,omitempty"`
	Key      KeyAction      `json:"key,omitempty"`
	Activity MinionActivity `json:"activity,omitempty"`
	File     *FileChange    `json:"file,omitempty"`
	Gap      GapCause       `json:"gap,omitempty"`
	// Tag is Salt's tag. A minion can choose the tags of its events.
	Tag *string `json:"tag,omitempty" example:"salt/netapi/hook/deploy"`
	// Data is Salt's data.
	Data json.RawMessage `json:"data,omitempty"`
}

// KeyAction is what happened to a key.
type KeyAction string

// What can happen to a key.
const (
	KeyWasOffered  KeyAction = "pending"  // A minion offered it, and waits. This repeats each time that the minion tries.
	KeyWasAccepted KeyAction = "accepted" // It was accepted.
	KeyWasRejected KeyAction = "rejected" // It was rejected.
	KeyWasDenied   KeyAction = "denied"   // The master refused it, because it has another for the id.
	KeyWasDeleted  KeyAction = "deleted"  // It was deleted.
)

// MinionActivity is what a minion did.
type MinionActivity string

// What a minion can do.
const (
	MinionStarted       MinionActivity = "started"       // It has started, and takes jobs.
	MinionAuthenticated MinionActivity = "authenticated" // It has signed in with an accepted key.
	MinionRefreshed     MinionActivity = "refreshed"     // The master has cached its grains and pillar.
	MinionConnected     MinionActivity = "connected"     // The master's presence_events have found it.
	MinionLost          MinionActivity = "lost"          // The master's presence_events miss it.
)

// FileAction is what happened to a file.
type FileAction string

// What can happen to a file.
const (
	FileCreated  FileAction = "created"  // The name is new.
	FileModified FileAction = "modified" // The content is different.
	FileDeleted  FileAction = "deleted"  // The name is gone.
)

// FileChange is a change to what minions get from the file server.
type FileChange struct {
	Saltenv string `json:"saltenv" example:"base"`
	// Path is the file's. It is empty when the whole environment came or went, or more than 1,000 files changed at once.
	Path   string     `json:"path" example:"web/init.sls"`
	Action FileAction `json:"action"`
	// ETag is the new one.
	ETag *string `json:"etag"`
}

// GapCause says why events may be missing.
type GapCause string

// The causes of a gap.
const (
	GapUnknownID GapCause = "unknown_id" // The id to resume from is not of this run of saltgate.
	GapTooOld    GapCause = "too_old"    // The events after that id are no longer kept.
	GapBusLost   GapCause = "bus_lost"   // The master's event bus cannot be heard.
	GapFailover  GapCause = "failover"   // Another replica has taken the lead, or Redis was away.
	GapOverload  GapCause = "overload"   // saltgate could not keep up, so events were left out.
)
