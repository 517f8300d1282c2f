package api

// Function is something that a job can run.
type Function struct {
	Name string  `json:"name" example:"pkg.install"`
	Kind JobKind `json:"kind"`
	// Signature lists the parameters as Python writes them. It is null for wheel functions and on the proxy link.
	Signature *string `json:"signature" example:"(name=None, refresh=False, **kwargs)"`
	// Doc is the function's own help.
	Doc *string `json:"doc"`
}

// FunctionList is a page of functions, by name.
type FunctionList struct {
	Items []Function `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
