package integration_test

import (
	"cmp"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/handlers/saltapi"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi"
)

// routeRule says what a route answers to each kind of caller. In path and body, $USER and $PASSWORD are the
// caller's, and the placeholders of a route's name stand for things of admin's.
type routeRule struct {
	// path is the route's own unless given.
	path, body string
	// strangers is the status without a login and with a bad one: 401 unless given.
	strangers int
	// few is the status for a user who may only run test.version on db1, and enough is that for admin.
	few, enough int
	// hides is a text that admin's answer has, and that user's lacks.
	hides string
}

const (
	walkCredentials = `"username": "$USER", "password": "$PASSWORD", "eauth": "file"`
	walkPing        = `"tgt": "web1", "fun": "test.ping"`
)

var (
	forAll       = routeRule{strangers: 200, few: 200, enough: 200}
	anyLogin     = routeRule{few: 200, enough: 200}
	withRight    = routeRule{few: 403, enough: 200}
	ownOrHidden  = routeRule{few: 404, enough: 200}
	byPassword   = routeRule{body: "{" + walkCredentials + "}", few: 200, enough: 200}
	runsLowstate = routeRule{body: `{"client": "local", ` + walkPing + `}`, few: 401, enough: 200}
)

func cutTo(hides string) routeRule { return routeRule{few: 200, enough: 200, hides: hides} }

func onDB1(below string) routeRule {
	return routeRule{path: "/api/v1/minions/db1/" + below, few: 403, enough: 200}
}

var routeRules = map[string]routeRule{
	"POST /api/v1/login":         byPassword,
	"POST /api/v1/session":       byPassword,
	"GET /api/v1/login/options":  forAll,
	"POST /api/v1/logout":        {few: 204, enough: 204},
	"GET /api/v1/me":             anyLogin,
	"GET /api/v1/tokens":         cutTo("{token}"),
	"POST /api/v1/tokens":        {body: `{"name": "another"}`, few: 201, enough: 201},
	"DELETE /api/v1/tokens/{id}": {path: "/api/v1/tokens/{spare}", few: 404, enough: 204},
	"GET /api/v1/audit":          withRight,
	"GET /api/v1/events":         anyLogin, // TestEvents has what each user hears.
	"POST /api/v1/jobs":          {body: "{" + walkPing + `, "wait": true}`, few: 403, enough: 200},
	"GET /api/v1/jobs":           cutTo("{jid}"),
	"GET /api/v1/jobs/export": {
		path: "/api/v1/jobs/export?format=csv", few: 200, enough: 200, hides: "{jid}",
	},
	"GET /api/v1/jobs/{jid}":                  ownOrHidden,
	"GET /api/v1/jobs/{jid}/groups":           ownOrHidden,
	"GET /api/v1/jobs/{jid}/returns":          ownOrHidden,
	"GET /api/v1/jobs/{jid}/returns/{minion}": ownOrHidden,
	"POST /api/v1/jobs/{jid}/kill":            {few: 404, enough: 409},
	"POST /api/v1/jobs/{jid}/rerun":           {body: `{"on": "all", "wait": true}`, few: 404, enough: 200},
	"GET /api/v1/stats/jobs":                  anyLogin,
	"GET /api/v1/stats/history":               anyLogin,
	"POST /api/v1/rollouts": {
		body: "{" + walkPing + `, "batch_size": 1, "wait": true}`, few: 403, enough: 200,
	},
	"GET /api/v1/rollouts":              cutTo("{rollout}"),
	"GET /api/v1/rollouts/{id}":         {path: "/api/v1/rollouts/{rollout}", few: 404, enough: 200},
	"POST /api/v1/rollouts/{id}/cancel": {path: "/api/v1/rollouts/{rollout}/cancel", few: 404, enough: 409},
	"POST /api/v1/rollouts/{id}/resume": {path: "/api/v1/rollouts/{rollout}/resume", few: 404, enough: 409},
	"POST /api/v1/targets/preview":      {body: `{"tgt": "*"}`, few: 200, enough: 200, hides: "web1"},
	"GET /api/v1/nodegroups":            anyLogin,
	"GET /api/v1/top":                   withRight,
	"GET /api/v1/minions":               cutTo("web1"),
	"GET /api/v1/resources":             anyLogin, // The inventory's tests have who sees which.
	"GET /api/v1/minions/{id}":          ownOrHidden,
	"GET /api/v1/minions/{id}/top":      withRight,
	"GET /api/v1/stats/minions":         anyLogin,
	"GET /api/v1/grains":                cutTo("kernel"),
	"POST /api/v1/arguments/preview":    {body: `{"words": ["test=True"]}`, few: 200, enough: 200},
	"GET /api/v1/functions": {
		path: "/api/v1/functions?limit=1000", few: 200, enough: 200, hides: "cmd.run",
	},
	"GET /api/v1/keys":           withRight,
	"PUT /api/v1/keys/{id}":      {body: `{"status": "accepted"}`, few: 403, enough: 200},
	"DELETE /api/v1/keys/{id}":   {path: "/api/v1/keys/absent", few: 403, enough: 404},
	"GET /api/v1/environments":   withRight,
	"GET /api/v1/files":          withRight,
	"HEAD /api/v1/files":         withRight,
	"GET /api/v1/files/sls":      withRight,
	"GET /api/v1/files/content":  {path: "/api/v1/files/content?path=walk.sls", few: 403, enough: 200},
	"HEAD /api/v1/files/content": {path: "/api/v1/files/content?path=walk.sls", few: 403, enough: 200},

	"GET /api/v1/audit/{id}":         {path: "/api/v1/audit/1", few: 403, enough: 404},
	"GET /api/v1/jobs/{jid}/actions": ownOrHidden,

	// These ask about db1, which that user may see.
	"GET /api/v1/minions/{id}/pillar":                    onDB1("pillar"),
	"GET /api/v1/minions/{id}/mine":                      onDB1("mine"),
	"GET /api/v1/minions/{id}/running":                   onDB1("running"),
	"GET /api/v1/minions/{id}/schedules":                 onDB1("schedules"),
	"GET /api/v1/minions/{id}/beacons":                   onDB1("beacons"),
	"POST /api/v1/minions/{id}/schedules/{name}/enable":  onDB1("schedules/absent/enable"),
	"POST /api/v1/minions/{id}/schedules/{name}/disable": onDB1("schedules/absent/disable"),
	"POST /api/v1/minions/{id}/schedules/{name}/run":     onDB1("schedules/absent/run"),
	"POST /api/v1/minions/{id}/beacons/{name}/enable":    onDB1("beacons/absent/enable"),
	"POST /api/v1/minions/{id}/beacons/{name}/disable":   onDB1("beacons/absent/disable"),

	"GET /": forAll, "GET /index": forAll, "GET /login": forAll, "GET /run": forAll, "GET /token": forAll,
	"POST /": runsLowstate, "POST /index": runsLowstate, "POST /jobs": runsLowstate,
	"POST /login":   byPassword,
	"POST /logout":  anyLogin,
	"POST /token":   {body: "{" + walkCredentials + "}", few: 401, enough: 200},
	"POST /run":     {body: `{"client": "local", ` + walkPing + ", " + walkCredentials + "}", few: 401, enough: 200},
	"GET /minions":  {few: 401, enough: 200},
	"POST /minions": {body: "{" + walkPing + "}", few: 401, enough: 202},
	"GET /jobs":     {few: 401, enough: 200},
	"GET /keys":     {few: 401, enough: 200},
	"POST /keys":    {body: `{"mid": "walker", ` + walkCredentials + "}", few: 401, enough: 200},
	"GET /events":   anyLogin,
	"GET /stats":    anyLogin,
	"POST /hook":    anyLogin,
	// A websocket's 400, for a request that does not ask to upgrade, comes after the login is checked.
	"GET /ws":         {few: 400, enough: 400},
	"GET /all_events": {few: 400, enough: 400},
}

// allRoutes asks the two dialects. /api/v1 does not start with a route that its document lacks.
func allRoutes(t *testing.T) []string {
	dialect, err := saltapi.New(t.Context(), saltapi.Options{Log: slog.New(slog.DiscardHandler)})
	lab.Check(t, err)
	routes := dialect.Routes()
	var document struct{ Paths map[string]map[string]any }
	lab.Check(t, json.Unmarshal(openapi.Document, &document))
	for path, operations := range document.Paths {
		for method := range operations {
			routes = append(routes, strings.ToUpper(method)+" /api/v1"+path)
		}
	}
	return slices.Sorted(slices.Values(routes))
}

func TestEveryRouteHasItsRule(t *testing.T) {
	t.Parallel()
	routes := allRoutes(t)
	for route := range maps.Keys(routeRules) {
		if !slices.Contains(routes, route) {
			t.Errorf("%s has a rule, and is no route", route)
		}
	}
	l := lab.Start(t, lab.Options{
		Minions: 2, Files: map[string]string{"srv/salt/walk.sls": "{}", "srv/salt/top.sls": "base: {'*': [walk]}"},
		MasterConfig: "external_auth: {file: {^filename: $ROOT/users, admin: ['.*', '@runner', '@wheel', '@jobs'], " +
			"viewer: [{db1: [test.version]}]}}",
	})
	admin := l.Login(t, "admin")
	_, token := withNewToken(t, l, admin, `{"name": "kept"}`)
	_, spare := withNewToken(t, l, admin, `{"name": "spare"}`)
	things := []string{
		"{id}", "web1", "{minion}", "web1", "{token}", token.ID, "{spare}", spare.ID,
		"{jid}", jobsAs(t, l, "admin").submit("{" + walkPing + `, "wait": true}`).JID,
		"{rollout}", rolloutsOf(t, l, "admin").call("POST", "", "{"+walkPing+`, "batch_size": 1, "wait": true}`).ID,
	}
	for _, route := range routes {
		rule, ok := routeRules[route]
		if !ok {
			t.Errorf("%s has no rule: say in routeRules who may call it", route)
			continue
		}
		strangers := cmp.Or(rule.strangers, 401)
		for _, who := range []walker{
			{name: "no login", user: "nobody", password: "none", want: strangers},
			{
				name: "a bad login", user: "mallory", password: "wrong",
				token: admin.Token[:len(admin.Token)-8] + "AAAAAAAA", want: strangers,
			},
			{
				name: "too few rights", user: "viewer", password: "viewer",
				token: l.Login(t, "viewer").Token, want: rule.few,
			},
			{
				name: "enough rights", user: "admin", password: "admin",
				token: l.Login(t, "admin").Token, want: rule.enough,
			},
		} {
			who.try(t, l, route, rule, things)
		}
	}
}

type walker struct {
	name, user, password, token string
	want                        int
}

func (w walker) try(t *testing.T, l *lab.Lab, route string, rule routeRule, things []string) {
	fill := strings.NewReplacer(append([]string{"$USER", w.user, "$PASSWORD", w.password}, things...)...).Replace
	method, path, _ := strings.Cut(route, " ")
	address := l.Gateway.URL + fill(cmp.Or(rule.path, path))
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(fill(rule.body)))
	lab.Check(t, err)
	request.Header.Set("Content-Type", "application/json")
	if w.token != "" {
		request.Header.Set("Authorization", "Bearer "+w.token)
		request.Header.Set("X-Auth-Token", w.token)
	}
	response, err := l.Anonymous(t).HTTP.Do(request)
	lab.Check(t, err)
	defer response.Body.Close()
	var body []byte
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		body, err = io.ReadAll(response.Body)
		lab.Check(t, err)
	}
	if response.StatusCode != w.want {
		t.Errorf("%s with %s: status %d, want %d: %.200s", route, w.name, response.StatusCode, w.want, body)
	}
	if shown := strings.Contains(string(body), fill(rule.hides)); rule.hides != "" && shown != (w.user == "admin") {
		t.Errorf("%s with %s: shows %s: %t", route, w.name, rule.hides, shown)
	}
}
