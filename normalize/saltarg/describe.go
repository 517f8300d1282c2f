package saltarg

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Describe tells how Parse reads each word of a command line.
func Describe(words []string) []api.Argument {
	read := make([]api.Argument, len(words))
	for i, word := range words {
		if name, text, ok := Keyword(word); ok {
			read[i].Keyword, word = &name, text
		}
		read[i].JSON = string(value.JSON(Value(word)))
	}
	return read
}
