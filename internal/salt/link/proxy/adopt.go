package proxy

import (
	"context"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// adoptedMark starts a Salt token that stands in the place of a session. It is hexadecimal, as tokens must be,
// and makes the whole longer than any token that a caller may present.
var adoptedMark = strings.Repeat("0", 128)

// Adopt implements link.Adopter.
func (l *Link) Adopt(_ context.Context, token link.Token) (link.Token, error) {
	token.Value = adoptedMark + token.Value
	return token, nil
}

// withoutSession turns a request for an adopted token into one to /run, which takes a Salt token in each lowstate.
func (r request) withoutSession() request {
	token, adopted := strings.CutPrefix(r.session, adoptedMark)
	lows, _ := r.body.([]any)
	if !adopted || len(lows) == 0 {
		return r
	}
	low := value.AsMap(lows[0]).Clone()
	low.Set("token", token)
	r.path, r.session, r.body = "run", "", []any{low}
	return r
}
