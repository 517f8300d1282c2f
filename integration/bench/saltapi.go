package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"
)

// route is one request that saltgate's dialect and salt-api both get.
type route struct {
	// A route with a body is a POST, by default to the root.
	name, path, body string
	check            func([]byte) error
	// tornado says that rest_tornado has it too.
	tornado bool
}

func (s *site) both(r route) comparison {
	method, path := http.MethodGet, cmp.Or(r.path, "/")
	if r.body != "" {
		method = http.MethodPost
	}
	c := comparison{
		Name: cmp.Or(r.name, "`"+method+" "+path+"`"),
		Ours: s.Dialect.repeat(method, path, r.body, r.check), Peer: s.SaltAPI.repeat(method, path, r.body, r.check),
	}
	if r.tornado {
		c.Tornado = s.Tornado.repeat(method, path, r.body, r.check)
	}
	return c
}

func (s *site) dialectCases(context.Context) ([]comparison, error) {
	return append(s.quickCases(), s.workingCases()...), nil
}

// quickCases are those that wait for no minion and no runner.
func (s *site) quickCases() (cases []comparison) {
	welcome, page := contains(`"Welcome"`), counts("<p>app</p>", s.payload/10)
	for _, r := range []route{
		{path: "/", check: welcome, tornado: true},
		{path: "/index", check: welcome},
		{path: "/run", check: welcome},
		{path: "/token", check: welcome},
		{path: "/login", check: contains("Please log in")},
		{path: "/stats", check: contains(`"Total Requests"`)},
		{path: "/app", check: page},
		{path: "/static/index.html", check: page},
		{path: "/login", body: adminLogin, check: contains(`"perms"`), tornado: true},
		{path: "/hook/bench", body: `{"log": ` + s.text() + `}`, check: contains(`"success": true`), tornado: true},
	} {
		c := s.both(r)
		c.Calls, c.Budget = 2000, time.Second/5
		cases = append(cases, c)
	}
	hear := func(name, ours, peer string) comparison {
		return comparison{
			Name: name, Ours: hearHook(s.Dialect, s.Dialect, ours),
			Peer: hearHook(s.SaltAPI, s.SaltAPI, peer), Calls: 16,
		}
	}
	cases = append(cases,
		comparison{Name: "`POST /login`, then `/logout`", Ours: logInAndOut(s.Dialect), Peer: logInAndOut(s.SaltAPI)},
		hear("`GET /events`: open, and hear a webhook", "/events", "/events"),
		// salt-api's own websockets send broken frames when they are used in this way.
		hear("`GET /ws`, beside salt-api's `/events`", "/ws", "/events"),
		hear("`GET /all_events`, beside salt-api's `/events`",
			"/all_events/"+s.Dialect.Header.Get("X-Auth-Token"), "/events"),
	)
	for i := range cases {
		cases[i].Aim = throughput(2)
	}
	return cases
}

// workingCases are those that start a job.
func (s *site) workingCases() (cases []comparison) {
	pinged := contains(`"web1": true`)
	local := func(client string) string { return `{"client": "` + client + `", ` + ping + `}` }
	add := func(r route, calls int, want aim) *comparison {
		c := s.both(r)
		c.Calls, c.Budget, c.Aim, c.Starts = calls, 2*time.Second, want, true
		c.Serial = calls == minCalls // So few calls give no throughput.
		cases = append(cases, c)
		return &cases[len(cases)-1]
	}
	add(route{name: "`POST /`: wheel", body: wheelCall, check: contains(`"success": true`)},
		200, throughput(2))
	add(route{path: "/minions", body: "[{" + ping + "}]", check: contains(`"jid": "2`, `["web1"]`), tornado: true},
		32, faster(4)).Leaves = true
	add(route{name: "`POST /`: local", body: local("local"), check: pinged, tornado: true}, 48, nil)
	add(route{
		name: "`POST /`: runner", body: runner(`"fun": "test.arg", "arg": [7]`),
		check: contains(`"args": [7]`), tornado: true,
	}, 48, nil)
	add(route{name: "`POST /`: local_batch", body: local("local_batch"), check: pinged}, minCalls, nil)
	add(route{name: "`POST /`: local_subset", body: local("local_subset"), check: pinged}, minCalls, nil)
	add(route{path: "/index", body: local("local"), check: pinged}, minCalls, nil)
	add(route{path: "/jobs", body: local("local"), check: pinged}, minCalls, nil)
	add(route{
		path: "/run", body: `[{"client": "local", ` + ping + `, ` + passwordFields + `}]`, check: pinged, tornado: true,
	}, 48, nil)
	add(route{path: "/minions/web1", check: contains(`"role": "web"`), tornado: true}, 48, nil)
	add(route{path: "/token", body: adminLogin, check: contains(`"name": "admin"`)}, minCalls, nil)
	// The route is the same without an id, where it would wait for the minions that never answer.
	s.Dialect.covered.add(http.MethodGet, "/minions")
	return append(cases, comparison{
		Name: "`POST /keys`", Ours: makeKey(s.Dialect), Peer: makeKey(s.SaltAPI),
		Calls: 48, Budget: 2 * time.Second, Starts: true,
	})
}

const newKeyPrefix = "new-"

// makeKey names a new minion each time: Salt makes a key in a file of that name, which calls at once would share.
func makeKey(e *endpoint) side {
	return e.custom(http.MethodPost, "/keys", contains("PRIVATE KEY"), func(ctx context.Context) ([]byte, error) {
		return e.do(ctx, http.MethodPost, "/keys", `{"mid": "`+newKeyPrefix+rand.Text()+`", `+passwordFields+`}`)
	})
}

func logInAndOut(e *endpoint) side {
	return e.custom(http.MethodPost, "/logout", contains("cleared"), func(ctx context.Context) ([]byte, error) {
		session, err := e.newSession(ctx)
		if err != nil {
			return nil, err
		}
		return session.do(ctx, http.MethodPost, "/logout", "")
	})
}
