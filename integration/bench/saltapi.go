package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/normalize/value"
)

// The suite has its own lab, as it logs in and adds keys by the hundred.
var _ = register(suite{Name: "salt-api routes", Run: benchSaltAPI, Lab: &lab.Options{
	Files: map[string]string{"www/index.html": strings.Repeat("<p>app</p>\n", 1000)},
	Prepare: func(m *lab.Master) error {
		settings, err := config.Load(m.ConfigDir)
		if err != nil {
			return err
		}
		cherrypy := settings.RestCherrypy.Clone()
		cherrypy.Set("app", m.Path("www/index.html"))
		cherrypy.Set("static", m.Path("www"))
		return m.Configure("rest_cherrypy: " + string(value.JSON(cherrypy)))
	},
}})

const passwordFields = `"username": "admin", "password": "admin", "eauth": "file"`

// route is one request that both gateways get.
type route struct {
	name, method, path, body string
	// want is a text that a right answer holds.
	want string
	// calls caps a phase of a route that starts jobs.
	calls int
	// waits says that a minion's or a runner's own time is the limit, so that only the CPU has an aim.
	waits bool
}

func saltAPIRoutes(jid string) []route {
	const (
		get, post = http.MethodGet, http.MethodPost
		ping      = `"tgt": "web1", "fun": "test.ping", "timeout": 60`
	)
	return []route{
		{"", get, "/", "", `"Welcome"`, 2000, false},
		{"", get, "/stats", "", `"Total Requests"`, 2000, false},
		{"", get, "/app", "", "<p>app</p>", 2000, false},
		{"", get, "/static/index.html", "", "<p>app</p>", 2000, false},
		{"", post, "/login", adminLogin, `"perms"`, 200, false},
		{"", post, "/token", adminLogin, `"name": "admin"`, 200, false},
		{"", get, "/jobs", "", jid, 200, false},
		{"/jobs/JID", get, "/jobs/" + jid, "", `"return": [{"web1": true}]`, 1000, false},
		{"", get, "/keys", "", `"cache1"`, 1000, false},
		{"", get, "/keys/web1", "", `"web1": "`, 1000, false},
		{"", post, "/hook/bench", `{"build": 7}`, `"success": true`, 1000, false},
		{"/ wheel", post, "/", `{"client": "wheel", "fun": "key.accept", "match": "nobody"}`, `"success": true`, 100, false},
		{"", post, "/minions", "{" + ping + "}", `"href"`, 32, false},
		{"/ local", post, "/", `{"client": "local", ` + ping + `}`, `"web1": true`, 32, true},
		{"/ local_batch", post, "/", `{"client": "local_batch", ` + ping + `}`, `"web1": true`, 16, true},
		{"/ local_subset", post, "/", `{"client": "local_subset", ` + ping + `}`, `"web1": true`, 16, true},
		{"/ runner", post, "/", `{"client": "runner", "fun": "test.arg", "arg": [7]}`, `"args": [7]`, 16, true},
		{"", post, "/run", `{"client": "local", ` + ping + `, ` + passwordFields + `}`, `"web1": true`, 32, true},
		{"", get, "/minions/web1", "", `"role": "web"`, 32, true},
	}
}

func benchSaltAPI(ctx context.Context, b *bench) error {
	var first struct {
		Return [1]struct{ Web1 struct{ JID string } }
	}
	if err := b.Dialect.decode(ctx, http.MethodPost, "/", `{"client": "local", "tgt": "web1", "fun": "test.ping", "full_return": true}`, &first); err != nil {
		return err
	}
	light := lighter(20)
	var cases []comparison
	for _, r := range saltAPIRoutes(first.Return[0].Web1.JID) {
		c := comparison{Name: "`" + r.method + " " + cmp.Or(r.name, r.path) + "`", Calls: r.calls, Aim: light}
		c.Ours = b.Dialect.repeat(r.method, r.path, r.body, contains(r.want))
		c.Peer = b.SaltAPI.repeat(r.method, r.path, r.body, contains(r.want))
		if !r.waits {
			c.Aim = throughput(2).and(c.Aim)
		}
		cases = append(cases, c)
	}
	both := throughput(2).and(light)
	cases = append(cases,
		comparison{Name: "`POST /keys`", Ours: makeKey(b.Dialect), Peer: makeKey(b.SaltAPI), Aim: light, Calls: 16},
		comparison{Name: "`POST /login`, then `/logout`", Ours: logInAndOut(b.Dialect), Peer: logInAndOut(b.SaltAPI), Aim: both},
		comparison{Name: "open `/events`, hear a webhook", Ours: hearHook(b.Dialect, "/events"), Peer: hearHook(b.SaltAPI, "/events"), Aim: both, Calls: 16},
		// salt-api's own websocket sends broken frames when it is used in this way.
		comparison{Name: "open `/ws` (salt-api: `/events`), hear a webhook", Ours: hearHook(b.Dialect, "/ws"), Peer: hearHook(b.SaltAPI, "/events"), Aim: both, Calls: 16},
	)
	for _, c := range cases {
		c.Budget = 500 * time.Millisecond
		if err := b.compare(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// makeKey names a new minion each time: Salt makes a key in a file of that name, which calls at once would share.
func makeKey(e *endpoint) side {
	return side{Name: e.name, PID: e.pid(), Check: contains("PRIVATE KEY"), Call: func(ctx context.Context) ([]byte, error) {
		return e.do(ctx, http.MethodPost, "/keys", `{"mid": "`+rand.Text()+`", `+passwordFields+`}`)
	}}
}

func logInAndOut(e *endpoint) side {
	return side{Name: e.name, PID: e.pid(), Check: contains("cleared"), Call: func(ctx context.Context) ([]byte, error) {
		session := *e
		session.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
		var login struct{ Return [1]struct{ Token string } }
		if err := session.decode(ctx, http.MethodPost, "/login", adminLogin, &login); err != nil {
			return nil, err
		}
		session.Header.Set("X-Auth-Token", login.Return[0].Token)
		return session.do(ctx, http.MethodPost, "/logout", "")
	}}
}

func hearHook(e *endpoint, path string) side {
	open := contract.OpenEvents
	if path == "/ws" {
		open = contract.OpenSocket
	}
	return side{Name: e.name, PID: e.pid(), Check: contains(`"build":7`), Call: func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url+path, nil)
		if err != nil {
			return nil, err
		}
		request.Header = e.Header.Clone()
		stream, err := open(request)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		hook := "/hook/" + rand.Text()
		go fireUntilDone(ctx, e, hook)
		for stream.Next != nil {
			if event, err := stream.Next(); err != nil || event.Text("tag") == "salt/netapi"+hook {
				return value.JSON(event), err
			}
		}
		return nil, errWrongAnswer
	}}
}

// fireUntilDone repeats a webhook, as salt-api opens a stream before it has joined the bus.
func fireUntilDone(ctx context.Context, e *endpoint, hook string) {
	for ctx.Err() == nil {
		// A call that fails is not heard, which fails the case. Cancelling one would cost its connection.
		_, _ = e.do(context.WithoutCancel(ctx), http.MethodPost, hook, `{"build": 7}`)
		time.Sleep(50 * time.Millisecond)
	}
}
