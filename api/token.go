package api

import "time"

// TokenRequest asks for an API token.
type TokenRequest struct {
	// Name says what the token is for. It is unique among the caller's tokens.
	Name string `json:"name" example:"grafana"`
	// ExpiresAt is 90 days away unless given.
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	// Write lets the token run jobs. It needs the gateway's --delegate-eauth.
	Write bool `json:"write,omitempty"`
}

// Token is an API token, without its secret. It may do what its owner's ACL allows at the time of each request.
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name" example:"grafana"`
	User string `json:"user" example:"admin"`
	// Write is false for a token that only reads.
	Write     bool      `json:"write"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	// GroupsExpireAt is when the rights from its owner's groups lapse, or did: 30 days after the owner's last login.
	// It is null if none of its rights come from a group.
	GroupsExpireAt *time.Time `json:"groups_expire_at"`
	// LastUsedAt is right to within a minute.
	LastUsedAt *time.Time `json:"last_used_at"`
}

// NewToken is an API token that has just been made.
type NewToken struct {
	Token
	// Secret is sent as `Authorization: Bearer SECRET`. It is not stored, and is shown only here.
	Secret string `json:"token"`
}

// TokenList is a page of API tokens, newest first.
type TokenList struct {
	Items []Token `json:"items"`
	// NextCursor asks for the next page. It is null on the last one.
	NextCursor *string `json:"next_cursor"`
}
