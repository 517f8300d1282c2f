package target

import (
	"encoding/binary"
	"math"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

func (t *term) readAddress() {
	if address, ok := pythonAddress(t.Tgt); ok {
		text := address.String()
		t.byAddresses(address, func(grain any) Match { return matchIf(holds(grain, text)) })
		return
	}
	network, ok := pythonNetwork(t.pattern)
	switch {
	case !ok:
		t.fault = t.word.fault("%.60q is not an IP address or a network", value.Str(t.Tgt))
	case network != network.Masked():
		fix := t.withPattern(network.Masked().String())
		t.fault = t.word.fault("the network %s has host bits set", network).fixedBy(fix)
	default:
		t.byAddresses(network.Addr(), func(grain any) Match { return inNetwork(grain, network) })
	}
}

func (t *term) byAddresses(family netip.Addr, decide func(grain any) Match) {
	key := &segment{key: "ipv6"}
	if family.Is4() {
		key.key = "ipv4"
	}
	t.byData(func(_ string, grains Data, _ *run) Match {
		if grain, ok := key.lookup(grains); ok {
			return decide(grain)
		}
		return No
	})
}

// pythonAddress is ipaddress.ip_address, which also reads a number.
func pythonAddress(v any) (netip.Addr, bool) {
	if number, ok := v.(int64); ok && number >= 0 {
		var raw [16]byte
		binary.BigEndian.PutUint64(raw[8:], uint64(number))
		if number <= math.MaxUint32 {
			return netip.AddrFromSlice(raw[12:])
		}
		return netip.AddrFrom16(raw), true
	}
	text, _ := v.(string)
	address, err := netip.ParseAddr(text)
	return address, err == nil && !strings.ContainsAny(address.Zone(), "%/")
}

// pythonNetwork reads an address with a prefix length, a netmask or a host mask.
func pythonNetwork(text string) (netip.Prefix, bool) {
	base, mask, _ := strings.Cut(text, "/")
	address, ok := pythonAddress(base)
	size := -1
	if digits, err := strconv.ParseUint(mask, 10, 8); err == nil {
		size = int(digits)
	} else if dotted, err := netip.ParseAddr(mask); err == nil && dotted.Is4() && address.Is4() {
		size = maskLength(binary.BigEndian.Uint32(dotted.AsSlice()))
	}
	network := netip.PrefixFrom(address, size)
	return network, ok && network.IsValid()
}

func maskLength(mask uint32) int {
	for _, m := range []uint32{mask, ^mask} {
		if ones := bits.OnesCount32(m); bits.LeadingZeros32(^m) == ones {
			return ones
		}
	}
	return -1
}

// holds is Python's `text in grain`.
func holds(grain any, text string) bool {
	if whole, ok := grain.(string); ok {
		return strings.Contains(whole, text)
	}
	items, _ := itemsOf(grain)
	return slices.ContainsFunc(items, func(item any) bool { return item == text })
}

func inNetwork(grain any, network netip.Prefix) Match {
	items, ok := grain.([]any)
	if !ok {
		items = []any{grain}
	}
	for _, item := range items {
		address, ok := pythonAddress(item)
		if !ok {
			return Undetermined // Salt's matcher raises here.
		}
		if network.Contains(address.WithZone("")) {
			return Yes
		}
	}
	return No
}
