package api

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
