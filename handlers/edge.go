package handlers

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

// schemeHeaders are those from which Echo reads whether the client used HTTPS.
var schemeHeaders = []string{
	echo.HeaderXForwardedProto, echo.HeaderXForwardedProtocol, echo.HeaderXForwardedSsl, echo.HeaderXUrlScheme,
}

// resolveClient puts the client's address in RemoteAddr. Forwarded headers count only from a trusted proxy,
// and the client is the nearest hop that is not one.
func resolveClient(proxies []netip.Prefix, r *http.Request) {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	client := peer.Addr()
	if !within(proxies, client) {
		r.Header.Del(requestinfo.Header)
		for _, name := range schemeHeaders {
			r.Header.Del(name)
		}
		return
	}
	forwardedFor := strings.Join(r.Header.Values(echo.HeaderXForwardedFor), ",")
	for _, text := range slices.Backward(strings.Split(forwardedFor, ",")) {
		hop, ok := parseHop(strings.TrimSpace(text))
		if !ok || !within(proxies, client) {
			break
		}
		client = hop
	}
	r.RemoteAddr = netip.AddrPortFrom(client.Unmap(), peer.Port()).String()
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(address.Unmap()) })
}

// parseHop reads an address with or without a port, as proxies differ.
func parseHop(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().WithZone(""), true
	}
	hop, err := netip.ParseAddr(text)
	return hop.WithZone(""), err == nil
}
