package link

import "context"

// Adopter is a Link that can use the other kind of link's logins, as replicas of both kinds share them.
type Adopter interface {
	// Adopt turns a token from the other kind's Login into one for this link. One that has ended may be Unauthenticated.
	Adopt(ctx context.Context, token Token) (Token, error)
}
