package auth

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// Caller is somebody who has logged in. Requests of one login share it.
type Caller struct {
	link.Token
	// LoginID names a stored login, and is no secret. It is empty for a caller of one request.
	LoginID string

	// tokenName is set for a caller with an API token, and refusal if it cannot write.
	tokenName string
	refusal   error
	// groupsExpire is set for an API token that has rights from its owner's groups, or had them until then.
	groupsExpire *time.Time
	// login is set for a caller of one request, if the token alone would not give them all their rights.
	login *link.Credentials

	// delegateEauth is the eauth of single sign-on, or empty.
	delegateEauth string

	// sealed is the login as it is stored, encrypted.
	sealed []byte
	// confirmed is the last read of the loginCache after which the database still had the login.
	confirmed atomic.Pointer[cacheRead]

	settings func() *value.Map
	// release gives the master's release. Without it the caller has the rights that the newest gives.
	release func() release.Release
	rights  atomic.Pointer[currentRights]
	// checked is when the master last knew the token, in nanoseconds since 1970.
	checked atomic.Int64
}

type currentRights struct {
	*acl.Rights
	settings *value.Map
	release  release.Release
}

// NewCaller gives the owner of a token that the master has just accepted.
// settings gives the master's present settings: the same map until they change.
func NewCaller(token link.Token, settings func() *value.Map) *Caller {
	caller := &Caller{Token: token, settings: settings}
	caller.checked.Store(time.Now().UnixNano())
	return caller
}

// Identity is what the caller's requests are sent to the master with.
func (c *Caller) Identity() link.Identity {
	return link.Identity{Token: c.Value, User: c.Name, Login: c.login, Refusal: c.refusal}
}

// MayWrite refuses an API token that only reads. Only a write that is not sent with Identity needs to ask.
func (c *Caller) MayWrite() error { return c.refusal }

// via says how the caller proved who they are.
func (c *Caller) via() string {
	if c.tokenName != "" {
		return tokenLogin + c.tokenName
	}
	return c.Eauth
}

// dueForCheck reports whether it is time to ask the master about the token again.
// Of several concurrent requests, only one gets true.
func (c *Caller) dueForCheck() bool {
	now, checked := time.Now(), c.checked.Load()
	return now.Sub(time.Unix(0, checked)).Abs() >= recheckAfter && c.checked.CompareAndSwap(checked, now.UnixNano())
}

// ExpiresAt is the end of the login, rounded down to a second as in its JWT.
func (c *Caller) ExpiresAt() time.Time { return c.Expire.Truncate(time.Second).UTC() }

// Rights gives what the caller may do under the master's present settings. Ask again for each read.
func (c *Caller) Rights() *acl.Rights {
	settings := c.settings()
	salt := release.Newest
	if c.release != nil {
		salt = c.release()
	}
	known := c.rights.Load()
	if known == nil || known.settings != settings || known.release != salt {
		known = &currentRights{acl.For(settings, salt, c.Token), settings, salt}
		c.rights.Store(known)
	}
	return known.Rights
}

// LogValue keeps the Salt token out of logs.
func (c *Caller) LogValue() slog.Value { return slog.StringValue(c.Name) }

// newCaller makes a caller whose rights follow the master's settings and release.
func (s *Service) newCaller(token link.Token) *Caller {
	caller := NewCaller(token, s.settings)
	caller.release = s.logins.release
	caller.delegateEauth = s.delegate.Eauth
	return caller
}
