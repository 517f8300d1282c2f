package auth

import (
	"crypto/sha256"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
)

// Failures that are allowed at once, and the time in which each is forgotten.
const (
	userBurst, userEvery       = 10, 5 * time.Second
	addressBurst, addressEvery = 50, time.Second
)

// throttle slows down the guessing of passwords. It counts failures by where they come from,
// and never by the user alone, so a stranger's failures cannot lock anybody out.
type throttle struct {
	mu       sync.Mutex
	failures map[source]*rate.Limiter
}

// source is an address, or one user at an address. An IPv6 host has a whole /64 to choose from.
type source struct {
	network netip.Prefix
	user    [sha256.Size]byte
}

func sources(from, user string) (address, userThere source) {
	parsed, _ := netip.ParseAddrPort(from)
	ip := parsed.Addr().Unmap()
	address.network, _ = ip.Prefix(min(ip.BitLen(), 64))
	return address, source{address.network, sha256.Sum256([]byte(user))}
}

func (t *throttle) admit(from, user string) error {
	address, userThere := sources(from, user)
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range []source{address, userThere} {
		if limiter := t.failures[s]; limiter != nil && limiter.Tokens() < 1 {
			return api.RateLimited.Errorf("too many logins from this address have failed; try again in a few seconds")
		}
	}
	return nil
}

func (t *throttle) failed(from, user string) {
	address, userThere := sources(from, user)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.count(address, addressEvery, addressBurst)
	t.count(userThere, userEvery, userBurst)
}

// count goes into debt for failures that were admitted side by side.
func (t *throttle) count(s source, every time.Duration, burst int) {
	if t.failures == nil {
		t.failures = map[source]*rate.Limiter{}
	}
	if t.failures[s] == nil {
		t.failures[s] = rate.NewLimiter(rate.Every(every), burst)
	}
	t.failures[s].Reserve()
}

func (t *throttle) sweep() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for s, limiter := range t.failures {
		if limiter.Tokens() >= float64(limiter.Burst()) {
			delete(t.failures, s)
		}
	}
}
