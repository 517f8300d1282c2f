package api

// Top is the state top files, merged as Salt merges them.
type Top struct {
	// Items are the targets in the order in which Salt tries them. They are null if a file needs a minion.
	Items *[]TopEntry `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
	// NeedsMinion says that a file is a template, so that there is an answer only for one minion at a time.
	NeedsMinion bool `json:"needs_minion"`
	TopSources
}

// MinionTop is what a highstate would apply to one minion.
type MinionTop struct {
	// Items are the states in Salt's order, each with the target that gives it.
	Items []TopMatch `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
	// Undetermined are the states whose targets need data that is not cached, or that the caller may not read.
	Undetermined []TopMatch `json:"undetermined"`
	TopSources
}

// TopSources says where an answer about top files comes from.
type TopSources struct {
	// Files are the top files that were read, and those that they include.
	Files []TopFile `json:"files"`
	// MasterTops names the master_tops systems, which may add states that are not shown here.
	MasterTops []string `json:"master_tops"`
	// Error says why Salt refuses the top files. A highstate then fails, and there are no items.
	Error *TopError `json:"error"`
}

// TopFile is one top file.
type TopFile struct {
	Saltenv string `json:"saltenv" example:"base"`
	Path    string `json:"path" example:"top.sls"`
	// NeedsMinion says that it has Jinja or another renderer, which Salt runs on each minion.
	NeedsMinion bool `json:"needs_minion"`
}

// TopError is a fault for which Salt refuses all top files.
type TopError struct {
	// Kind is the stage at which Salt gives up.
	Kind    string `json:"kind" enums:"render,malformed,exception"`
	Saltenv string `json:"saltenv" example:"base"`
	Path    string `json:"path" example:"top.sls"`
	Message string `json:"message"`
}

// TopEntry is one target of a top file.
type TopEntry struct {
	// Saltenv is the section that it stands in.
	Saltenv string `json:"saltenv" example:"base"`
	Tgt     string `json:"tgt" example:"role:web"`
	// TgtType is the type that Salt takes: that of the match item, or compound.
	TgtType string     `json:"tgt_type" example:"grain"`
	States  []TopState `json:"states"`
	// Subfilters are tried on the minions that match.
	Subfilters []TopEntry `json:"subfilters"`
	// File is where it was read.
	File TopFile `json:"file"`
	// Ignored names the keys in its list that Salt passes over, such as tgt_type.
	Ignored []string `json:"ignored"`
	// Error says why the target is malformed.
	Error    *string         `json:"error"`
	Warnings []TargetWarning `json:"warnings"`
}

// TopState is an SLS that a top file assigns.
type TopState struct {
	Saltenv string `json:"saltenv" example:"base"`
	SLS     string `json:"sls" example:"nginx"`
}

// TopMatch is an SLS that a minion gets, with the target that gives it.
type TopMatch struct {
	TopState
	Tgt     string `json:"tgt" example:"role:web"`
	TgtType string `json:"tgt_type" example:"grain"`
}
