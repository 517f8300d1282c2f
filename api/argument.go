package api

// ArgumentsRequest holds a function's arguments as they are typed after it in a salt command.
type ArgumentsRequest struct {
	// Words has one argument each, without a shell's quotes.
	Words []string `json:"words" example:"nginx,test=True"`
	// Fun is the function that gets them. If it is given, it and the words are checked against its signature.
	Fun string `json:"fun,omitempty" example:"state.apply"`
	// Kind is local unless given.
	Kind JobKind `json:"kind,omitempty"`
	// Minion is one that the job is for. It is asked for its functions if other minions lack the module of fun.
	Minion string `json:"minion,omitempty" example:"web1"`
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
	// Warnings name what looks like a typing mistake. Salt would take the job all the same.
	Warnings []ArgumentWarning `json:"warnings"`
	// Complete is false if Salt did not list its functions in time, so that some mistakes could not be found.
	Complete bool `json:"complete"`
	// Allowed is false if the caller's rights cover fun on no minion, or not on the master, whatever its arguments.
	Allowed bool `json:"allowed"`
	// ReadOnly says that fun is one of Salt's own runner or wheel functions, and changes nothing.
	ReadOnly bool `json:"read_only"`
}

// ArgumentWarningCode is a kind of typing mistake.
type ArgumentWarningCode string

// The kinds of typing mistake.
const (
	WarnUnknownFunction  ArgumentWarningCode = "unknown_function"   // No such function, or none that the caller may run.
	WarnUnknownKeyword   ArgumentWarningCode = "unknown_keyword"    // The function ignores or refuses the keyword.
	WarnNotAKeyword      ArgumentWarningCode = "not_a_keyword"      // It looks like name=value, but is sent by position.
	WarnSeveralWords     ArgumentWarningCode = "several_words"      // One word holds several arguments.
	WarnSentAsText       ArgumentWarningCode = "sent_as_text"       // It looks like a map or list, but is sent as text.
	WarnKeyWithoutValue  ArgumentWarningCode = "key_without_value"  // A key in a map has swallowed its value.
	WarnNotABoolean      ArgumentWarningCode = "not_a_boolean"      // A switch is neither True nor False.
	WarnRepeatedArgument ArgumentWarningCode = "repeated_argument"  // A parameter gets two values.
	WarnMissingArgument  ArgumentWarningCode = "missing_argument"   // A required parameter gets none.
	WarnTooManyArguments ArgumentWarningCode = "too_many_arguments" // The function has no parameter left for the word.
)

// ArgumentWarning is one likely mistake in a function's name or arguments.
type ArgumentWarning struct {
	Code    ArgumentWarningCode `json:"code"`
	Message string              `json:"message" example:"state.apply ignores the keyword tset."`
	// Word is the index of the word that it is about. It is null if it is about the function.
	Word *int `json:"word" example:"1"`
	// Fix holds what to put in place of that word, or else of the function. It is empty if no fix is known.
	Fix []string `json:"fix" example:"test=True"`
}
