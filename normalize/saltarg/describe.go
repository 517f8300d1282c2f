package saltarg

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Describe tells what the salt and salt-run commands make of each word.
func Describe(words []string) []api.Argument {
	read := make([]api.Argument, len(words))
	for i, word := range words {
		if name, text, ok := Keyword(word); ok {
			read[i] = api.Argument{Keyword: &name, JSON: string(value.JSON(Value(text)))}
		} else {
			read[i].JSON = string(value.JSON(jidAsText(Value(word))))
		}
	}
	return read
}

// jidAsText is Salt's condition_input, which takes a positional integer of 20 characters for a jid.
func jidAsText(v any) any {
	switch v.(type) {
	case int64, uint64:
		if digits := value.Str(v); len(digits) == 20 {
			return digits
		}
	}
	return v
}
