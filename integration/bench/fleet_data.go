package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	fleetDomain = ".example.com"
	threeTerms  = "G@os:Ubuntu and I@env:prod and S@10.0.0.0/19"
)

const printGrains = `
import sys, salt.config, salt.loader, salt.payload
opts = dict(salt.config.DEFAULT_MINION_OPTS, id="sample", cachedir=sys.argv[1], extension_modules=sys.argv[1], enable_fqdns_grains=False)
del opts["conf_file"]
sys.stdout.buffer.write(salt.payload.dumps(salt.loader.grains(opts)))`

// hostGrains gives the grains that a minion on this host would have. Without Salt there are only those of fleetMinion.
var hostGrains = sync.OnceValues(func() (*value.Map, error) {
	if !lab.RealSalt() {
		return value.NewMap(), nil
	}
	cache, err := os.MkdirTemp("", "saltgate-grains")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	printed, err := lab.SaltPython(context.Background(), "-c", printGrains, cache).Output()
	if err != nil {
		return nil, fmt.Errorf("asking Salt for this host's grains: %w", err)
	}
	decoded, err := value.Unpack(printed)
	grains, _ := decoded.(*value.Map)
	return grains, err
})

func fleetID(n int) string {
	return fmt.Sprintf("%s%05d%s", []string{"web", "db", "cache", "app"}[n%4], n, fleetDomain)
}

// fleetMinion makes the nth minion, with its own value for each grain that differs between real hosts.
func fleetMinion(sample *value.Map, id string, n int) target.Minion {
	v4, v6 := fmt.Sprintf("10.%d.%d.%d", n/250/250, n/250%250, n%250+1), fmt.Sprintf("2001:db8::%x", n+1)
	secret := func(name string) string { return fmt.Sprintf("%s-%040x", name, n*7919) }
	grains := sample.Clone()
	for name, v := range value.NewMap(
		"id", id, "fqdn", id, "host", strings.TrimSuffix(id, fleetDomain), "localhost", id, "nodename", id, "machine_id", secret("m"),
		"serialnumber", secret("s"), "uuid", secret("u"), "server_id", int64(n)*104729, "pid", int64(1000+n), "mem_total", int64(4000+n%300),
		"os", []string{"Ubuntu", "Debian", "Rocky"}[n%3], "kernelrelease", fmt.Sprint("6.1.0-", n%30), "roles", []any{id[:2], "base"},
		"ipv4", []any{"127.0.0.1", v4}, "ipv6", []any{"::1", v6}, "fqdn_ip4", []any{v4}, "fqdn_ip6", []any{v6},
		"ip4_interfaces", value.NewMap("lo", []any{"127.0.0.1"}, "eth0", []any{v4}),
		"ip6_interfaces", value.NewMap("lo", []any{"::1"}, "eth0", []any{v6}),
		"ip_interfaces", value.NewMap("lo", []any{"127.0.0.1", "::1"}, "eth0", []any{v4, v6}),
		"hwaddr_interfaces", value.NewMap("lo", "00:00:00:00:00:00", "eth0", fmt.Sprintf("02:00:00:00:%02x:%02x", n/256, n%256)),
	).All() {
		grains.Set(name, v)
	}
	users := value.NewMap()
	for i := range 10 {
		users.Set(fmt.Sprint("user", i), value.NewMap("uid", int64(2000+i), "shell", "/bin/bash", "key", fmt.Sprintf("ssh-ed25519 %068x", i)))
	}
	pillar := value.NewMap("users", users, "app", value.NewMap("password", secret("p"), "token", secret("t")), "env", []string{"prod", "dev"}[n%5/4])
	return target.Minion{ID: id, Grains: grains, Pillar: pillar, Cached: true}
}

// fillFleet gives a master keys and cached data, and returns the minions that match threeTerms, sorted.
func fillFleet(m *lab.Master, size int) (matching []string, _ error) {
	sample, err := hostGrains()
	for n := 0; n < size && err == nil; n++ {
		err = fleettest.Master(m.ConfigDir).Accept(fleetMinion(sample, fleetID(n), n))
		if n%3 == 0 && n%5 < 4 && n/250 < 32 {
			matching = append(matching, fleetID(n))
		}
	}
	slices.Sort(matching)
	return matching, err
}
