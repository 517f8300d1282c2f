package fleettest

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// A host is the number of an invented machine.
type host int

// Host makes the nth minion of a fleet that varies as a real one does. It has the sample's grains, which may be
// nil, but for those that belong to one machine, to its hardware, to its system or to its network.
// A third of the hosts run Ubuntu, four fifths have the pillar env:prod, and each 250 share a /24 of 10.0.0.0/8.
func Host(sample *value.Map, id string, n int) target.Minion {
	h := host(n)
	grains := sample.Clone()
	for _, part := range []*value.Map{h.identity(id), h.hardware(sample), h.system(sample), h.network()} {
		for name, v := range part.All() {
			grains.Set(name, v)
		}
	}
	for i, custom := range []string{"rack", "owner", "backup", "maintenance"} {
		if n%(i+2) == 0 {
			grains.Set(custom, fmt.Sprint(custom, "-", n/40%60))
		}
	}
	return target.Minion{ID: id, Grains: grains, Pillar: h.pillar(), Cached: true}
}

// random gives hexadecimal digits that depend only on the host and the name.
func (h host) random(name string, digits int) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, name, int(h))))[:digits]
}

func (h host) uuid(name string) string {
	r := h.random(name, 32)
	return strings.Join([]string{r[:8], r[8:12], r[12:16], r[16:20], r[20:]}, "-")
}

func (h host) identity(id string) *value.Map {
	short, _, _ := strings.Cut(id, ".")
	return value.NewMap(
		"id", id, "fqdn", id, "fqdns", []any{id}, "host", short, "localhost", short, "nodename", short,
		"roles", []any{id[:2], "base"},
		"machine_id", h.random("machine", 32), "serialnumber", h.random("serial", 10), "uuid", h.uuid("board"),
		"server_id", int64(h)*104729, "pid", int64(h)*7919%32000,
	)
}

func (h host) hardware(sample *value.Map) *value.Map {
	model := int(h) / 7 % 12
	flags := sample.List("cpu_flags")
	return value.NewMap(
		"productname", fmt.Sprint("Server ", model), "cpu_model", fmt.Sprint("Processor ", model),
		"cpu_flags", flags[:max(0, len(flags)-3*model)],
		"biosversion", fmt.Sprint("2.", model, ".", h%4),
		"num_cpus", int64(2<<(model%5)), "mem_total", int64(4000<<(model%5))+int64(h%300),
	)
}

func (h host) system(sample *value.Map) *value.Map {
	name := []string{"Ubuntu", "Debian", "Rocky"}[h%3]
	release := int64(h%3*5 + h%2 + 8)
	return value.NewMap(
		"os", name, "osfullname", name, "lsb_distrib_id", name, "osfinger", fmt.Sprint(name, "-", release),
		"osrelease", fmt.Sprint(release),
		"osmajorrelease", release, "osrelease_info", []any{release},
		"kernelrelease", fmt.Sprint("6.1.0-", h%30), "kernelversion", fmt.Sprint("#", h%30, " SMP"),
		"kernelparams", append([]any{[]any{"root", "UUID=" + h.uuid("disk")}}, sample.List("kernelparams")...),
	)
}

// network gives a tenth of the hosts containers, whose interfaces have names of their own.
func (h host) network() *value.Map {
	subnet := fmt.Sprintf("10.%d.%d.", h/250/250, h/250%250)
	v4, v6 := fmt.Sprint(subnet, h%250+1), fmt.Sprintf("2001:db8:%x::%x", int(h/250), int(h%250+1))
	ip4, ip6 := value.NewMap("lo", []any{"127.0.0.1"}), value.NewMap("lo", []any{"::1"})
	both, hwaddr := value.NewMap("lo", []any{"127.0.0.1", "::1"}), value.NewMap("lo", "00:00:00:00:00:00")
	all6 := []any{"::1"}
	add := func(name string, own4, own6 []any) {
		r := h.random(name, 10)
		own6 = append(own6, fmt.Sprintf("fe80::%s:%sff:fe%s:%s", r[:2], r[2:4], r[4:6], r[6:]))
		all6 = append(all6, own6...)
		hwaddr.Set(name, strings.Join([]string{"02", r[:2], r[2:4], r[4:6], r[6:8], r[8:]}, ":"))
		ip4.Set(name, own4)
		ip6.Set(name, own6)
		both.Set(name, append(own4, own6...))
	}
	add("eth0", []any{v4}, []any{v6})
	for i := 0; h%10 == 0 && i < 4; i++ {
		add("veth"+h.random(fmt.Sprint("veth", i, "-"), 7), []any{}, nil)
	}
	return value.NewMap(
		"ipv4", []any{"127.0.0.1", v4}, "ipv6", all6, "fqdn_ip4", []any{v4}, "fqdn_ip6", []any{v6}, "ip4_gw", subnet+"254",
		"ip4_interfaces", ip4, "ip6_interfaces", ip6, "ip_interfaces", both, "hwaddr_interfaces", hwaddr,
	)
}

// pillar has secrets of the host's own, and one that it shares with nineteen others.
func (h host) pillar() *value.Map {
	users := value.NewMap()
	for i := range 8 + h%5 {
		key := "ssh-ed25519 " + i.random("key", 64)
		users.Set(fmt.Sprint("user", i), value.NewMap("uid", int64(2000+i), "shell", "/bin/bash", "key", key))
	}
	return value.NewMap(
		"users", users, "env", []string{"prod", "dev"}[h%5/4],
		"app", value.NewMap("password", h.random("password", 24), "token", h.random("token", 40)),
		"database", value.NewMap("host", fmt.Sprint("db", h/20), "port", int64(5432),
			"password", (h/20).random("database", 24)),
	)
}
