package api

// ReturnGroup is the minions of a job that have the same status and result.
type ReturnGroup struct {
	// ID names the group in the group parameter of the job's returns. It stays the same while the job runs.
	ID string `json:"id"`
	// Count is the number of minions.
	Count int `json:"count"`
	// Minions are the first 20, by id.
	Minions []string `json:"minions"`
	// Return is that of the first minion.
	Return Return `json:"return"`
	// Size is about the number of bytes in that return.
	Size int `json:"size"`
	// Omitted says that the return lacks its value and states, as its size is over 16 KiB.
	Omitted bool `json:"omitted"`
	// StatesSummary is null unless the result is a state run.
	StatesSummary *StateCounts `json:"states_summary"`
	// Preview is the start of the value as text. It is empty for a state run.
	Preview string `json:"preview"`
}

// StateCounts counts the states of a run by their results.
type StateCounts struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	WouldChange int `json:"would_change"`
	Failed      int `json:"failed"`
	Skipped     int `json:"skipped"`
}

// ReturnGroupList is a page of a job's groups: failed, no_response, unknown, succeeded and pending,
// and of each the smallest first.
type ReturnGroupList struct {
	Items []ReturnGroup `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
	// Total is the number of groups on all pages.
	Total int `json:"total"`
}
