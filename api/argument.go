package api

// ArgumentsRequest holds a function's arguments as they are typed after it in a salt command.
type ArgumentsRequest struct {
	// Words has one argument each, without a shell's quotes.
	Words []string `json:"words" example:"nginx,test=True"`
}

// Argument is one word as Salt's commands read it.
type Argument struct {
	// Keyword is the name in a word of the form name=value, which belongs in a job's kwarg. Any other word belongs in arg.
	Keyword *string `json:"keyword" example:"test"`
	// JSON is the value, as JSON text, so that a client can pass it on with each digit and key in its place.
	JSON string `json:"json" example:"true"`
}

// Arguments has an item for each word, in the same order.
type Arguments struct {
	Items []Argument `json:"items"`
}
