package auth

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
)

// Failures that are allowed at once, and the time in which each is forgotten.
const (
	userBurst, userEvery       = 10, 5 * time.Second
	addressBurst, addressEvery = 50, time.Second
)

// throttle slows down the guessing of passwords. It counts failures by where they come from,
// and never by the user alone, so a stranger's failures cannot lock anybody out.
type throttle struct {
	// debts run for as long as failures are remembered.
	debts cluster.Timers
	// key hides user names, as one may be a password that was typed into the wrong field.
	key []byte
}

// source is an address, or one user at an address.
type source struct {
	name  string
	burst int
	every time.Duration
}

func (t throttle) sources(from, user string) (address, userThere source) {
	parsed, _ := netip.ParseAddrPort(from)
	ip := parsed.Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64)) // An IPv6 host has a whole /64 to choose from.
	hidden := hmac.New(sha256.New, t.key)
	hidden.Write([]byte(user))
	return source{network.String(), addressBurst, addressEvery}, source{fmt.Sprintf("%s:%.16x", network, hidden.Sum(nil)), userBurst, userEvery}
}

func (t throttle) admit(ctx context.Context, from, user string) error {
	address, userThere := t.sources(from, user)
	for _, s := range []source{address, userThere} {
		debt, err := t.debts.Left(ctx, s.name)
		if err != nil {
			return err
		}
		if debt > time.Duration(s.burst-1)*s.every {
			return api.RateLimited.Errorf("too many logins from this address have failed; try again in a few seconds")
		}
	}
	return nil
}

// failed counts a failure, also when the request has ended, and also past the limit if several were admitted side by side.
func (t throttle) failed(ctx context.Context, from, user string) error {
	ctx = context.WithoutCancel(ctx)
	address, userThere := t.sources(from, user)
	return cmp.Or(t.debts.Extend(ctx, address.name, address.every), t.debts.Extend(ctx, userThere.name, userThere.every))
}
