package auth

import (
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
	// penalties has a timer for each bucket, which every failure extends: a leaky bucket.
	penalties cluster.Timers
	// key hides user names, as one may be a password that was typed into the wrong field.
	key []byte
}

// bucket is the limit of an address, or of one user at an address.
type bucket struct {
	name  string
	burst int
	every time.Duration
}

func (t throttle) buckets(from, user string) (address, userAtAddress bucket) {
	parsed, _ := netip.ParseAddrPort(from)
	ip := parsed.Addr().Unmap()
	network, _ := ip.Prefix(min(ip.BitLen(), 64)) // An IPv6 host has a whole /64 to choose from.
	nameHash := hmac.New(sha256.New, t.key)
	nameHash.Write([]byte(user))
	address = bucket{network.String(), addressBurst, addressEvery}
	userAtAddress = bucket{fmt.Sprintf("%s:%.16x", network, nameHash.Sum(nil)), userBurst, userEvery}
	return address, userAtAddress
}

func (t throttle) admit(ctx context.Context, from, user string) error {
	address, userAtAddress := t.buckets(from, user)
	for _, b := range []bucket{address, userAtAddress} {
		penalty, err := t.penalties.Left(ctx, b.name)
		if err != nil {
			return err
		}
		if penalty > time.Duration(b.burst-1)*b.every {
			return api.RateLimited.Errorf("too many logins from this address have failed; try again in a few seconds")
		}
	}
	return nil
}

// failed counts a failure, even if the request has been cancelled. Concurrent attempts can take a bucket past its limit.
func (t throttle) failed(ctx context.Context, from, user string) error {
	ctx = context.WithoutCancel(ctx)
	address, userAtAddress := t.buckets(from, user)
	if err := t.penalties.Extend(ctx, address.name, address.every); err != nil {
		return err
	}
	return t.penalties.Extend(ctx, userAtAddress.name, userAtAddress.every)
}
