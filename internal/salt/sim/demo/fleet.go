package demo

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/normalize/value"
)

// roles is the mix of the fleet, repeated as often as its size needs.
var roles = [...]string{"web", "db", "cache", "app", "lb", "web", "app", "cache", "web", "app"}

// The minions that are in trouble.
const (
	fullDisk  = "web2"
	unplugged = "cache2"
)

// rackManager manages the devices that run no minion.
const rackManager = "lb1"

func rackDevices() []sim.Resource {
	device := func(resourceType, id, model string) sim.Resource {
		return sim.Resource{Type: resourceType, ID: id, Grains: value.NewMap("model", model, "rack", "r12")}
	}
	return []sim.Resource{
		device("pdu", "pdu1", "PX-24"), device("switch", "switch1", "S5248"), device("switch", "switch2", "S5248"),
	}
}

// minionConfig adds to the schedule and beacons in pillar some that can be switched.
var minionConfig = value.NewMap(
	"schedule", value.NewMap("heartbeat", value.NewMap("function", "test.ping", "minutes", int64(15))),
	"beacons", value.NewMap("load", []any{value.NewMap("averages", value.NewMap("5m", []any{0.0, 4.0}))}),
)

type system struct{ name, family, release, codename, arch, kernel string }

var systems = []system{
	{"Debian", "Debian", "12.7", "bookworm", "amd64", "6.1.0-26-amd64"},
	{"Ubuntu", "Debian", "24.04", "noble", "amd64", "6.8.0-47-generic"},
	{"Debian", "Debian", "12.7", "bookworm", "amd64", "6.1.0-25-amd64"},
	{"Rocky", "RedHat", "9.4", "Blue Onyx", "x86_64", "5.14.0-427.el9.x86_64"},
	{"Ubuntu", "Debian", "22.04", "jammy", "amd64", "5.15.0-124-generic"},
	{"Debian", "Debian", "12.7", "bookworm", "amd64", "6.1.0-26-amd64"},
	{"Debian", "Debian", "11.11", "bullseye", "amd64", "5.10.0-33-amd64"},
}

func fleet(size int) []sim.Minion {
	minions, counts := make([]sim.Minion, size), map[string]int{}
	for i := range minions {
		role := roles[i%len(roles)]
		counts[role]++
		env := "prod"
		if counts[role]%3 == 0 {
			env = "staging"
		}
		minions[i] = machine(i, fmt.Sprint(role, counts[role]), role, env)
		if minions[i].ID == rackManager {
			minions[i].Resources = rackDevices()
		}
		if minions[i].ID == unplugged { // It has missed the last upgrade.
			minions[i].Grains.Set("saltversion", "3007.17")
			minions[i].Grains.Set("saltversioninfo", []any{int64(3007), int64(17)})
		}
		if minions[i].ID == fullDisk {
			minions[i].Broken = map[string]string{
				"/etc/nginx/nginx.conf": "Unable to manage file: [Errno 28] No space left on device",
			}
		}
	}
	return minions
}

// strangers are the machines whose keys are not accepted.
func strangers(size int) []sim.Minion {
	minions := []sim.Minion{
		machine(size, "web-canary", "web", "staging"),
		machine(size+1, "app-canary", "app", "staging"),
		machine(size+2, "unknown-laptop", "none", "none"),
	}
	minions[0].Key, minions[1].Key, minions[2].Key = sim.Pending, sim.Pending, sim.Rejected
	return minions
}

func machine(n int, id, role, env string) sim.Minion {
	site := n % 3
	datacenter := []string{"ams", "fra", "iad"}[site]
	domain, address := datacenter+".example.com", fmt.Sprintf("10.%d.%d.%d", 10+site, n/250, n%250+2)
	mac := fmt.Sprintf("52:54:00:%02x:%02x:%02x", site, n>>8&0xff, n&0xff)
	cpus := max(4, map[string]int64{"db": 16, "app": 8}[role])
	grains := value.NewMap(
		"role", role, "env", env, "datacenter", datacenter,
		"nodename", id, "localhost", id, "fqdn", id+"."+domain, "domain", domain, "master", "salt.example.com",
		"ipv4", []any{address, "127.0.0.1"}, "ipv6", []any{"::1"}, "fqdn_ip4", []any{address},
		"ip4_gw", fmt.Sprintf("10.%d.0.1", 10+site),
		"ip_interfaces", value.NewMap("lo", []any{"127.0.0.1", "::1"}, "eth0", []any{address}),
		"hwaddr_interfaces", value.NewMap("lo", "00:00:00:00:00:00", "eth0", mac),
		"dns", value.NewMap("nameservers", []any{"10.0.0.53", "10.0.1.53"}, "search", []any{domain}),
		"num_cpus", cpus, "mem_total", cpus*2048-180, "swap_total", int64(0), "cpuarch", "x86_64",
		"cpu_model", "AMD EPYC 7543 32-Core Processor",
		"cpu_flags", value.FromStrings(strings.Fields("fpu vme sse sse2 ssse3 sse4_1 sse4_2 aes avx avx2 hypervisor")),
		"disks", []any{}, "ssds", []any{"vda"}, "virtual", "kvm", "manufacturer", "QEMU",
		"productname", "Standard PC (Q35 + ICH9, 2009)",
		"machine_id", fmt.Sprintf("%016x%016x", uint64(n+1)*0x9e3779b97f4a7c15, uint64(n+1)*0xc2b2ae3d27d4eb4f),
		"init", "systemd", "shell", "/bin/sh", "username", "root", "uid", int64(0),
		"pythonversion", []any{int64(3), int64(10), int64(18), "final", int64(0)},
		"saltversioninfo", []any{int64(release.Newest.Series), int64(release.Newest.Patch)},
		"locale_info", value.NewMap("defaultlanguage", "en_US", "defaultencoding", "UTF-8", "timezone", "UTC"))
	systems[n%len(systems)].describe(grains)
	latency := time.Duration(20+40*site+n*7%30) * time.Millisecond
	return sim.Minion{ID: id, Grains: grains, Config: minionConfig, Latency: latency}
}

func (s system) describe(grains *value.Map) {
	major, _, _ := strings.Cut(s.release, ".")
	number, _ := strconv.ParseInt(major, 10, 64)
	for name, v := range value.NewMap("os", s.name, "os_family", s.family, "osfullname", s.name, "osrelease", s.release,
		"osmajorrelease", number, "oscodename", s.codename, "osfinger", s.name+"-"+major, "osarch", s.arch,
		"kernelrelease", s.kernel).All() {
		grains.Set(name, v)
	}
}
