package api

import "time"

// JobStats counts jobs by time and status.
type JobStats struct {
	// Total sums the buckets.
	Total StatusCounts `json:"total"`
	// Buckets cover the period without gaps, oldest first.
	Buckets []StatsBucket `json:"buckets"`
}

// StatsBucket counts the jobs that started in one interval.
type StatsBucket struct {
	Start  time.Time    `json:"start"`
	Counts StatusCounts `json:"counts"`
}

// StatusCounts counts jobs by status.
type StatusCounts struct {
	Running    int `json:"running"`
	Succeeded  int `json:"succeeded"`
	Failed     int `json:"failed"`
	Incomplete int `json:"incomplete"`
	Unknown    int `json:"unknown"`
	Killed     int `json:"killed"`
}

// HistoryStatus says how far the job history agrees with the master's job cache.
type HistoryStatus struct {
	// ReturnsUnstored says that the master has lately announced a return that it did not store.
	ReturnsUnstored bool `json:"returns_unstored"`
	// Current says that the job cache has been read, and that no event has been missed since.
	Current bool `json:"current"`
	// Read and Total count the jobs that the running or latest pass over the job cache has read, and has to read.
	Read  int `json:"read"`
	Total int `json:"total"`
	// Skipped counts the records of the job cache that could not be decoded.
	Skipped int `json:"skipped"`
	// ReconciledAt is when the latest whole pass ended.
	ReconciledAt *time.Time `json:"reconciled_at"`
	// Error says why the latest pass failed.
	Error *string `json:"error"`
}
