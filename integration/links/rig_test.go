// Package links_test holds both links to one contract, on the simulator or on real Salt.
// Without real Salt, the proxy link's upstream is saltgate's own salt-api dialect.
package links_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/native"
	"github.com/saltgate/saltgate/internal/salt/link/proxy"
	"github.com/saltgate/saltgate/normalize/value"
)

const patience = time.Minute

// rights adds to the lab's users one whose rights depend on arguments.
const rights = `
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs', '@events']
    webops: [{'web*': ['test.*']}]
    limited:
      - '@wheel': [{key.finger: {kwargs: {match: 'web1$'}}}, {key.print: {args: ['web1$']}}, ` +
	`{key.list_all: {kwargs: {match: web1}}}]
      - '@runner': [{test.arg: [{args: ['yes$']}, {kwargs: {word: 'yes$'}}]}]
`

func startMaster(t *testing.T, opts lab.Options) *lab.Master {
	opts.Minions = 1
	opts.MasterConfig += rights
	opts.Files = map[string]string{"users": "admin:admin\nwebops:webops\nlimited:limited\n"}
	m, err := lab.StartMaster(t.Context(), opts)
	lab.Check(t, err)
	t.Cleanup(m.Close)
	return m
}

func TestOverZeroMQ(t *testing.T) {
	m := startMaster(t, lab.Options{SaltAPI: lab.RealSalt()})
	t.Run("proxy", func(t *testing.T) { runSuite(t, m, openProxy(t, m), contract) })
	t.Run("native", func(t *testing.T) { runSuite(t, m, openNative(t, m), contract, nativeContract) })
}

func TestOverTCP(t *testing.T) {
	opts := lab.Options{MasterConfig: "transport: tcp\nipc_mode: tcp\n"}
	for _, socket := range []string{"pub_port", "pull_port", "publish_pull", "workers"} {
		opts.MasterConfig += fmt.Sprintf("tcp_master_%s: %d\n", socket, lab.FreePort())
	}
	if lab.RealSalt() {
		opts.MinionConfig = "transport: tcp"
	}
	m := startMaster(t, opts)
	runSuite(t, m, openNative(t, m), contract, nativeContract)
}

func testLog(t *testing.T) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

func openNative(t *testing.T, m *lab.Master) link.Link {
	settings, err := config.Load(m.ConfigDir)
	lab.Check(t, err)
	master, err := native.New(config.NewSource(settings.WithRelease(lab.Release())), patience, testLog(t))
	lab.Check(t, err)
	t.Cleanup(func() { lab.Check(t, master.Close()) })
	return master
}

func openProxy(t *testing.T, m *lab.Master) link.Link {
	upstream := m.APIURL
	if !lab.RealSalt() {
		gateway, err := m.StartGateway(t.Context(), lab.GatewayOptions{})
		lab.Check(t, err)
		t.Cleanup(gateway.Close)
		upstream = gateway.URL
	}
	master, err := proxy.Open(t.Context(), proxy.Options{
		URL: upstream, Account: credentials("admin"), Timeout: patience, Log: testLog(t),
	})
	lab.Check(t, err)
	t.Cleanup(func() { lab.Check(t, master.Close()) })
	master.Config().SetRelease(lab.Release())
	if got := master.Config().Current(); !got.Remote || got.Nodegroups.Text("webs") != "web*" {
		t.Fatalf("the configuration has the nodegroups %s", value.Repr(got.Nodegroups))
	}
	return master
}

// rig is a link under test, as one case sees it.
type rig struct {
	*testing.T
	link   link.Link
	master *lab.Master
	bus    *bus.Bus
	// throughSaltAPI says that a real salt-api stands between the link and the master.
	throughSaltAPI bool
	stream         *bus.Subscription
	// heard holds what the stream has given so far.
	heard []*bus.Message
}

type testCase struct {
	name string
	run  func(*rig)
}

func runSuite(t *testing.T, m *lab.Master, master link.Link, suites ...[]testCase) {
	eventBus := bus.New(testLog(t))
	var listening sync.WaitGroup
	listening.Go(func() { eventBus.Run(t.Context(), master) })
	t.Cleanup(listening.Wait)
	for _, suite := range suites {
		for _, c := range suite {
			t.Run(c.name, func(t *testing.T) {
				lab.Eventually(t, "the bus is connected", eventBus.Connected)
				r := &rig{T: t, link: master, master: m, bus: eventBus, stream: eventBus.Subscribe()}
				_, proxied := master.(*proxy.Link)
				r.throughSaltAPI = proxied && lab.RealSalt()
				defer r.stream.Close()
				c.run(r)
			})
		}
	}
}

func credentials(user string) link.Credentials {
	return link.Credentials{Eauth: "file", Username: user, Password: user}
}

func (r *rig) login(user string) link.Identity {
	r.Helper()
	token, err := r.link.Login(r.Context(), credentials(user))
	lab.Check(r, err)
	return link.Identity{Token: token.Value, User: token.Name}
}

// await gives the data of the first event with the tag since the case began.
func (r *rig) await(tag string) *value.Map {
	r.Helper()
	return r.awaitMessage(tag, func(m *bus.Message) bool { return m.Tag == tag }).Data
}

func (r *rig) awaitMessage(what string, wanted func(*bus.Message) bool) *bus.Message {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	for next := 0; ; next++ {
		if next == len(r.heard) {
			batch, err := r.stream.Next(ctx)
			if err != nil {
				r.Fatalf("waiting for %s: %v", what, err)
			}
			r.heard = append(r.heard, batch...)
		}
		if wanted(r.heard[next]) {
			return r.heard[next]
		}
	}
}

// publish runs a job on web1, and gives its return event.
func (r *rig) publish(as link.Identity, p link.Publication) *value.Map {
	r.Helper()
	ack, err := r.link.Publish(r.Context(), as, p)
	lab.Check(r, err)
	r.equal(value.FromStrings(ack.Minions), "['web1']")
	return r.await("salt/job/" + ack.JID + "/ret/web1")
}

// runner runs a runner, and gives its return event.
func (r *rig) runner(as link.Identity, call link.Call) *value.Map {
	r.Helper()
	jid, err := r.link.Runner(r.Context(), as, call)
	lab.Check(r, err)
	return r.await("salt/run/" + jid + "/ret")
}

// refused checks that a publish, a runner and a wheel function all fail with the code.
func (r *rig) refused(as link.Identity, code api.Code) {
	r.Helper()
	_, err := r.link.Publish(r.Context(), as, job("grains.items"))
	r.fails(err, code)
	_, err = r.link.Runner(r.Context(), as, link.Call{Fun: "test.arg"})
	r.fails(err, code)
	_, err = r.link.Wheel(r.Context(), as, link.Call{Fun: "key.list_all"})
	r.fails(err, code)
}

func (r *rig) fails(err error, code api.Code) {
	r.Helper()
	if !errors.Is(err, code) {
		r.Errorf("got the error %v, want %s", err, code)
	}
}

// equal compares a value with Python's repr of the wanted one.
func (r *rig) equal(got any, want string) {
	r.Helper()
	if value.Repr(got) != want {
		r.Errorf("got %s, want %s", value.Repr(got), want)
	}
}

func job(fun string, arg ...any) link.Publication {
	return link.Publication{Tgt: "web*", TgtType: "glob", Fun: fun, Arg: arg}
}
