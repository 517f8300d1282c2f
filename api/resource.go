package api

import (
	"encoding/json"
	"time"
)

// Resource is a thing that a minion manages, such as a switch. It has no key, and returns under its own id.
type Resource struct {
	ID string `json:"id" example:"switch-01"`
	// Type is null on the proxy link if the master has no grains for the resource.
	Type *string `json:"type" example:"ssh"`
	// Minion is the id of the managing minion. It is null if that is no longer accepted, or the caller may not see it.
	Minion *string `json:"minion" example:"web1"`
	// Grains maps the cached grains. It is null if they are not known, or the caller may not read them.
	Grains json.RawMessage `json:"grains"`
	// LastSeen is the time of the last return under the resource's id.
	LastSeen *time.Time `json:"last_seen"`
}

// ResourceList is a page of resources, by id and then type.
type ResourceList struct {
	Items []Resource `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
