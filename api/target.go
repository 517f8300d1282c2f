package api

import "encoding/json"

// Target is a target in its normal form.
type Target struct {
	// Tgt is the expression. A list is joined by commas, and a compound's words by single spaces.
	Tgt string `json:"tgt" example:"N@web and G@os:Debian"`
	// TgtType is the type, in Salt's spelling, whichever keyword gave it.
	TgtType string `json:"tgt_type" example:"compound"`
	// Delimiter separates the parts of a grain or pillar expression. It is null for other types.
	Delimiter *string `json:"delimiter"`
	// Compound is the compound expression that selects exactly the same minions, with nodegroups
	// expanded. It is null where there is none.
	Compound *string `json:"compound" example:"web* and G@os:Debian"`
}

// TargetNode is one node of a target's parse tree, after nodegroups are expanded.
type TargetNode struct {
	// Op is "term" for a leaf, and else the operator that joins the children.
	Op       string       `json:"op" enums:"and,or,not,term"`
	Children []TargetNode `json:"children,omitempty"`
	// Tgt and TgtType are a term as a target of its own.
	Tgt     string `json:"tgt,omitempty" example:"os:Debian"`
	TgtType string `json:"tgt_type,omitempty" example:"grain"`
	// Delimiter is set for a term on grains or pillar.
	Delimiter string `json:"delimiter,omitempty" example:":"`
	// Nodegroup names the group that a term came from.
	Nodegroup string `json:"nodegroup,omitempty"`
	// Position and Length give the node's place in the target as it was sent, in characters from 0.
	Position int `json:"position"`
	Length   int `json:"length"`
}

// TargetWarning points at a part of a valid target that Salt reads otherwise than it looks.
type TargetWarning struct {
	// Code names the trap. Codes are stable, and more may be added.
	Code    string `json:"code" example:"unspaced_parenthesis"`
	Message string `json:"message"`
	// Position and Length give the place in the target as it was sent, in characters from 0.
	Position int `json:"position"`
	Length   int `json:"length"`
	// Fix is the whole target as it was probably meant, or null if there is no telling.
	Fix *string `json:"fix" example:"( db1 or db2 )"`
	// FixTgtType is the type that Fix needs, or null if the type is right.
	FixTgtType *string `json:"fix_tgt_type"`
}

// PreviewRequest is a target to try, written as for a job.
type PreviewRequest struct {
	// Tgt is a string, or a list of ids with tgt_type list.
	Tgt json.RawMessage `json:"tgt"`
	// TgtType says how to read tgt. It is glob unless given.
	TgtType string `json:"tgt_type,omitempty" example:"compound"`
	// ExprForm is another word for tgt_type.
	ExprForm string `json:"expr_form,omitempty"`
	// Match is another word for tgt_type.
	Match string `json:"match,omitempty"`
	// Delimiter separates the keys in a grain or pillar target. It is a colon unless given.
	Delimiter *string `json:"delimiter,omitempty"`
}

// Preview says whom a job with this target would reach, among the minions that the caller may see.
type Preview struct {
	Target
	// Matched would run the job, going by the master's cached data: first minions, then resources.
	Matched []string `json:"matched"`
	// Undetermined may run it too: the answer depends on data that is not cached, cannot be decoded
	// or may not be read by the caller, or on a range server.
	Undetermined []string `json:"undetermined"`
	// ExpectedOnly would not run the job, although the master would wait for their returns.
	ExpectedOnly []string `json:"expected_only"`
	// Resources says which ids in matched, undetermined and expected_only are resources rather than minions.
	Resources []PreviewResource `json:"resources"`
	// Unknown holds the ids in a list that belong to no accepted minion and to no resource.
	Unknown  []string        `json:"unknown"`
	Warnings []TargetWarning `json:"warnings"`
	// Syndics says that the master passes jobs on to others, whose minions may match too and are not listed.
	Syndics bool `json:"syndics"`
	// Tree is the parse tree. It and compound are null if a nodegroup names minions that the caller may not see.
	Tree *TargetNode `json:"tree"`
}

// PreviewResource is a thing that a minion manages, and that returns under its own id.
type PreviewResource struct {
	ID   string `json:"id" example:"switch-01"`
	Type string `json:"type" example:"ssh"`
	// Minion is the id of the managing minion. It is empty if the caller may not see that minion.
	Minion string `json:"minion" example:"web1"`
}

// Nodegroup is one of the master's named targets.
type Nodegroup struct {
	Name string `json:"name" example:"prod-db"`
	// Tgt is what Salt publishes for the group. It is null if the group has an error, or names
	// minions that the caller may not see.
	Tgt *string `json:"tgt" example:"G@role:db and G@env:prod"`
	// TgtType is always compound.
	TgtType string `json:"tgt_type" example:"compound"`
	// Error says why no job can be sent to the group.
	Error    *string         `json:"error"`
	Warnings []TargetWarning `json:"warnings"`
}

// NodegroupList is a page of nodegroups, by name.
type NodegroupList struct {
	Items []Nodegroup `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
