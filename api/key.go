package api

// KeyStatus is where the master keeps a minion's key.
type KeyStatus string

// The statuses of a key.
const (
	KeyAccepted KeyStatus = "accepted" // The minion gets jobs.
	KeyPending  KeyStatus = "pending"  // The key waits for a decision.
	KeyRejected KeyStatus = "rejected" // An operator refused the key.
	KeyDenied   KeyStatus = "denied"   // The master refused the key, because it already had another for the id.
)

// Key is a minion's public key. One id can have two, such as an accepted and a denied one.
type Key struct {
	ID     string    `json:"id" example:"web1"`
	Status KeyStatus `json:"status"`
	// Fingerprint is what `salt-call --local key.finger` prints on the minion. It is null if the key cannot be read.
	Fingerprint *string `json:"fingerprint"`
}

// KeyList is a page of keys, by id.
type KeyList struct {
	Items []Key `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string   `json:"next_cursor"`
	Counts     KeyCounts `json:"counts"`
}

// KeyCounts counts the keys that fit the search, on all pages and of every status.
type KeyCounts struct {
	Accepted int `json:"accepted"`
	Pending  int `json:"pending"`
	Rejected int `json:"rejected"`
	Denied   int `json:"denied"`
}

// KeyRequest accepts or rejects a key.
type KeyRequest struct {
	Status string `json:"status" enums:"accepted,rejected"`
	// Fingerprint, if given, must be the key's, or nothing changes. A denied key needs it.
	Fingerprint *string `json:"fingerprint,omitempty"`
	// FromStatus, if given, must be the key's status now, or nothing changes.
	FromStatus KeyStatus `json:"from_status,omitempty"`
}
