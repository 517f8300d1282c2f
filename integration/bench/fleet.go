package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

var _ = register(suite{Name: "Targets and inventory", Lab: &lab.Options{Minions: lab.NoMinions}, Run: benchFleet})

const (
	largeFleet, smallFleet = 10000, 100
	threeTerms             = "G@os:Ubuntu and I@env:prod and S@10.0.0.0/19"
)

func benchFleet(ctx context.Context, b *bench) error {
	grains, err := hostGrains(ctx, b)
	if err != nil {
		return err
	}
	matching, err := fillFleet(b.ConfigDir, grains, largeFleet)
	if err != nil {
		return err
	}
	if err := benchPreview(ctx, b, matching); err != nil {
		return err
	}
	loaded, loadedErr := peakMemory(b.Gateway.PID())
	err = errors.Join(loadedErr, benchInventoryPage(ctx, b, grains), benchFleetDialect(ctx, b))
	peak, peakErr := peakMemory(b.Gateway.PID())
	sample := fleetMinion(grains, 0)
	b.note("With %d minions, each with %d bytes of cached data, the process peaked at %d MB while loading and previewing, and at %d MB with %d connections. The aim is under 300 MB.",
		largeFleet, len(value.Pack([]any{sample.Grains, sample.Pillar})), loaded, peak, connections)
	return errors.Join(err, peakErr)
}

// peakMemory gives the most that a process has had resident, in MB.
func peakMemory(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	return kibibytes * 1024 / 1e6, err
}

// hostGrains gives the grains that a minion on this host would have.
func hostGrains(ctx context.Context, b *bench) (*value.Map, error) {
	printed, err := b.Python(ctx, `
import sys, salt.config, salt.loader, salt.payload
opts = dict(salt.config.DEFAULT_MINION_OPTS, id="sample", cachedir=sys.argv[1], extension_modules=sys.argv[1], enable_fqdns_grains=False)
del opts["conf_file"]
sys.stdout.buffer.write(salt.payload.dumps(salt.loader.grains(opts)))`, b.Path("sample"))
	if err != nil {
		return nil, err
	}
	decoded, err := value.Unpack(printed)
	grains, _ := decoded.(*value.Map)
	return grains, err
}

// fleetMinion makes the nth minion, with its own value for each grain that differs between real hosts.
func fleetMinion(sample *value.Map, n int) target.Minion {
	id := fmt.Sprintf("%s%05d.example.com", []string{"web", "db", "cache", "app"}[n%4], n)
	v4, v6 := fmt.Sprintf("10.0.%d.%d", n/250, n%250+1), fmt.Sprintf("2001:db8::%x", n+1)
	secret := func(name string) string { return fmt.Sprintf("%s-%040x", name, n*7919) }
	grains := sample.Clone()
	for name, v := range value.NewMap(
		"id", id, "fqdn", id, "host", id[:len(id)-12], "localhost", id, "nodename", id, "machine_id", secret("m"),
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

// fillFleet gives a master its minions, and returns those that match threeTerms, sorted.
func fillFleet(configDir string, sample *value.Map, size int) (matching []string, err error) {
	for n := range size {
		minion := fleetMinion(sample, n)
		if err := fleettest.Master(configDir).Accept(minion); err != nil {
			return nil, err
		}
		if n%3 == 0 && n%5 < 4 && n/250 < 32 {
			matching = append(matching, minion.ID)
		}
	}
	slices.Sort(matching)
	return matching, nil
}

// checkMinions answers each line, in a process that stays, as a worker of the master does.
const checkMinions = `
import json, sys, salt.config, salt.utils.minions
check = salt.utils.minions.CkMinions(salt.config.master_config(sys.argv[1] + "/master"))
for line in sys.stdin:
    print(json.dumps(check.check_minions(line.strip(), "compound")["minions"]), flush=True)`

func benchPreview(ctx context.Context, b *bench, matching []string) error {
	python := lab.SaltPython(ctx, "-c", checkMinions, b.ConfigDir)
	ask, askErr := python.StdinPipe()
	printed, printedErr := python.StdoutPipe()
	if err := errors.Join(askErr, printedErr, python.Start()); err != nil {
		return err
	}
	answers := bufio.NewReader(printed)
	err := b.compare(ctx, comparison{
		Name: fmt.Sprintf("Preview of `%s`, %d minions", threeTerms, largeFleet),
		Ours: b.V1.post("/targets/preview", fmt.Sprintf(`{"tgt": %q, "tgt_type": "compound"}`, threeTerms),
			decoded(func(p api.Preview) bool { return slices.Equal(p.Matched, matching) })),
		Peer: side{
			Name: "check_minions",
			Call: func(context.Context) ([]byte, error) {
				if _, err := io.WriteString(ask, threeTerms+"\n"); err != nil {
					return nil, err
				}
				return answers.ReadBytes('\n')
			},
			Check: decoded(func(ids []string) bool { slices.Sort(ids); return slices.Equal(ids, matching) }),
		},
		Aim: faster(100), Serial: true,
	})
	return errors.Join(err, ask.Close(), python.Wait())
}

func benchInventoryPage(ctx context.Context, b *bench, sample *value.Map) error {
	small, err := lab.New(ctx, lab.Options{Minions: lab.NoMinions})
	if err != nil {
		return err
	}
	defer small.Close()
	peer := newEndpoint(fmt.Sprintf("saltgate, %d minions", smallFleet), small.Gateway.URL+"/api/v1", small.Gateway.PID)
	var login api.Login
	_, err = fillFleet(small.ConfigDir, sample, smallFleet)
	if err = errors.Join(err, peer.decode(ctx, "POST", "/login", adminLogin, &login)); err != nil {
		return err
	}
	peer.Header.Set("Authorization", "Bearer "+login.Token)
	fullPage := decoded(func(list api.MinionList) bool {
		return len(list.Items) == smallFleet && len(list.Items[0].Grains) > len("null")
	})
	for _, path := range []string{"/minions", "/minions?grains=os,roles"} {
		err = errors.Join(err, b.compare(ctx, comparison{
			Name: fmt.Sprintf("`GET /api/v1%s`, %d minions", path, largeFleet),
			Ours: b.V1.get(path, fullPage), Peer: peer.get(path, fullPage), Aim: faster(0.5),
		}))
	}
	return err
}

func benchFleetDialect(ctx context.Context, b *bench) (err error) {
	const id = "app09999.example.com"
	for _, c := range []struct{ name, body string }{
		{"key.list_all", `{"client": "wheel", "fun": "key.list_all"}`},
		{"cache.grains", `{"client": "runner", "fun": "cache.grains", "tgt": "` + id + `"}`},
	} {
		right := contains(`"` + id + `"`)
		err = errors.Join(err, b.compare(ctx, comparison{
			Name: fmt.Sprintf("`%s` in the salt-api dialect, %d minions", c.name, largeFleet),
			Ours: b.Dialect.post("/", c.body, right), Peer: b.SaltAPI.post("/", c.body, right), Aim: faster(100), Calls: 50,
		}))
	}
	return err
}
