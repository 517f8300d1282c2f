package handlers

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

func FuzzForwardedFor(f *testing.F) {
	f.Add("[0::%[]:0")
	f.Add("203.0.113.9, [2001:db8::1%eth0]:80,10.0.0.2")
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	f.Fuzz(func(t *testing.T, header string) {
		client := func(peer string) string {
			r := &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": {header}}}
			resolveClient(proxies, r)
			return requestinfo.Client(r)
		}
		if got := client("192.0.2.1:1"); got != "192.0.2.1" {
			t.Errorf("a client that is no proxy passed as %q", got)
		}
		if _, err := netip.ParseAddr(client("10.0.0.1:1")); err != nil {
			t.Error(err)
		}
	})
}
