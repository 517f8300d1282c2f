package saltapi

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// markup holds the characters that encoding/json escapes and Python does not.
var markup = map[string]byte{`\u003c`: '<', `\u003e`: '>', `\u0026`: '&'}

// appendJSON appends v laid out as Python lays it out, with a space after each comma and colon.
// Shell scripts cut tokens and jids out of salt-api's answers by that layout.
func appendJSON(out []byte, v any) []byte {
	compact := value.JSON(v)
	out = slices.Grow(out, len(compact)+len(compact)/6)
	quoted, copied := false, 0
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			if plain, ok := markup[string(compact[i:min(i+6, len(compact))])]; ok {
				out = append(append(out, compact[copied:i]...), plain)
				copied = i + 6
			}
			i++
		case !quoted && (c == ',' || c == ':'):
			out = append(append(out, compact[copied:i+1]...), ' ')
			copied = i + 1
		}
	}
	return append(out, compact[copied:]...)
}
