package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/learner"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/internal/salt/release"
)

const (
	dialTimeout = 5 * time.Second
	mendSaltAPI = "Start salt-api and salt-master, and check the host, port and scheme of --upstream, " +
		"and any firewall between."
	mendOwnRights = "In the master's external_auth, give the account of --upstream-user " +
		"['.*', '@runner', '@wheel', '@events'], and restart salt-master and salt-api."
)

// Dial fails at once if nothing listens at salt-api's address, where the link would wait.
// A malformed address is no error here, as opening the link reports it.
func Dial(ctx context.Context, upstream string) error {
	address, err := url.Parse(upstream)
	if err != nil || address.Port() == "" {
		return nil //nolint:nilerr // The link names the setting.
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address.Host)
	if err != nil {
		return api.MasterUnavailable.Errorf("salt-api cannot be reached: %w", err)
	}
	return conn.Close()
}

// unlessDenied gives mend, or advice on rights if the master has refused saltgate's own account. It goes by the
// error's text, as the proxy link has no code for that refusal.
func unlessDenied(err error, mend string) string {
	if strings.Contains(err.Error(), "does not allow saltgate's account") {
		return mendOwnRights
	}
	return mend
}

// NoLink judges the error with which the link failed to open.
func NoLink(err error, proxied bool) Result {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	mend := "Correct the --upstream settings. The account must be in the master's external_auth, " +
		"and able to log in to salt-api."
	switch {
	case !proxied && errors.Is(err, fs.ErrPermission):
		mend = "Run saltgate as root, or as the master's user."
	case !proxied:
		mend = "Correct the master's configuration, or name its folder with --master-config. On another host, " +
			"use --upstream."
	case untrusted:
		mend = "Give --upstream-ca the certificate that signed salt-api's, " +
			"and use a host name that salt-api's certificate has."
	case errors.Is(err, api.ClientDisabled):
		mend = mendClients
	case errors.Is(err, api.MasterUnavailable):
		mend = mendSaltAPI
	}
	return problem(unlessDenied(err, mend), "%v", err)
}

// Master pings the master, and asks for its release, which also needs the event bus and saltgate's own identity.
// It puts the release in the configuration, for the checks that follow.
func Master(ctx context.Context, source *config.Source, master link.Link, salt learner.Runner) (r Result) {
	m := source.Current()
	err := master.Ping(ctx)
	switch {
	case errors.Is(err, protocol.ErrRefused):
		return problem("Upgrade saltgate. If the master's configuration raises minimum_auth_version, remove that.",
			"%v", err)
	case err != nil && m.Remote:
		return problem(mendSaltAPI, "%v", err)
	case err != nil:
		return problem("Start salt-master. If it runs, restart it: "+
			"its interface and ret_port may differ from those in its files.", "%v", err)
	}
	told, err := askRelease(ctx, salt)
	mend := "See the check of the sockets, and the master's log."
	switch {
	case errors.Is(err, api.ClientDisabled):
		mend = mendClients
	case m.Remote:
		mend = "See the logs of salt-api and the master. A proxy before salt-api must pass /events on without buffering."
	}
	if err != nil {
		return problem(unlessDenied(err, mend),
			"the master answers a ping, but saltgate cannot run a runner and hear its result: %v", err)
	}
	source.SetRelease(told)
	if told.Caution() != "" {
		r.warn("Use a saltgate that supports this release, or try the two on a spare master first.",
			"the master has %s", told.Describe())
	}
	transport := m.Transport
	if m.Remote {
		transport = "salt-api"
	}
	return r.orOK("Salt %s answers over %s, and its event bus is heard", told, transport)
}

// askRelease asks again if no result comes, as the first can be fired before a busy master has accepted our socket.
func askRelease(ctx context.Context, salt learner.Runner) (release.Release, error) {
	first, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	told, err := learner.Ask(first, salt)
	if err != nil && first.Err() != nil {
		return learner.Ask(ctx, salt)
	}
	return told, err
}

const mendClients = "Set netapi_enable_clients: " +
	"[local, local_async, local_batch, runner, runner_async, wheel, wheel_async] " +
	"in the master's configuration. If salt-api is in use, restart it."

// Clients checks netapi_enable_clients, and that those which the proxy link uses send each call once.
func Clients(m *config.Master) (r Result) {
	if len(m.Clients) == 0 {
		return problem(mendClients, "netapi_enable_clients is empty, so every job is refused")
	}
	for _, client := range m.Clients {
		if !slices.Contains(config.NetapiClients, client) {
			r.warn("Correct it to one of "+strings.Join(config.NetapiClients, ", ")+".",
				"netapi_enable_clients lists %q, which is no client of Salt's", client)
		}
	}
	for _, need := range []struct {
		client, loss string
		forProxy     bool
	}{
		{"local", "a job for minions is refused if its caller waits for it", false},
		{"local_async", "a job for minions is refused unless its caller waits for it, and so is saltgate run", true},
		{"local_batch", "no rollout can start", false},
		{"runner", "the salt-api dialect's /jobs is refused, and so is a runner whose caller waits for it", true},
		{"runner_async", "a runner is refused unless its caller waits for it", true},
		{"wheel", "keys cannot be changed", true},
		{"wheel_async", "a wheel function is refused unless its caller waits for it", false},
	} {
		switch {
		case slices.Contains(m.Clients, need.client):
		case m.Remote && need.forProxy:
			r.fail(mendClients, "netapi_enable_clients lacks %s, which saltgate itself needs of salt-api", need.client)
		default:
			r.warn(mendClients, "netapi_enable_clients lacks %s, so %s", need.client, need.loss)
		}
	}
	if m.Remote && m.Resends() {
		r.fail("Add "+config.ResendLine+" to the master's configuration, and restart salt-api and salt-master.",
			"salt-api may send a runner or wheel call twice, so saltgate refuses those, changes of keys and webhooks")
	}
	return r.orOK("enabled: %s", strings.Join(m.Clients, ", "))
}
