package integration_test

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// open opens one of the event routes with the session's token in the path.
func (s apiSession) open(route string) *contract.Stream {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*time.Minute)
	s.t.Cleanup(cancel)
	path, query, _ := strings.Cut(route, "?")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path+"/"+s.hex+"?"+query, nil)
	lab.Check(s.t, err)
	open := contract.OpenSocket
	if path == "/events" {
		open = contract.OpenEvents
	}
	stream, err := open(request)
	lab.Check(s.t, err)
	s.t.Cleanup(stream.Close)
	if stream.Next == nil {
		s.t.Fatalf("%s: %s", route, stream.Response.Status)
	}
	return stream
}

func (s apiSession) listen(route string) (next func() *value.Map) {
	stream := s.open(route)
	return func() *value.Map {
		event, err := stream.Next()
		lab.Check(s.t, err)
		return event
	}
}

// heardUntil gives all that a stream says, up to the first event that holds every one of some texts.
func heardUntil(next func() *value.Map, texts ...string) (all string) {
	for {
		event, found := string(value.JSON(next())), true
		all += event
		for _, text := range texts {
			found = found && strings.Contains(event, text)
		}
		if found {
			return all
		}
	}
}

func TestSaltAPIEventsFollowPermissions(t *testing.T) {
	l := lab.Shared(t)
	admin := apiLogin(t, l.Gateway, "admin")
	webops := apiLogin(t, l.Gateway, "webops")
	viewer := apiLogin(t, l.Gateway, "viewer")
	for _, route := range []string{"/events", "/ws", "/all_events"} {
		streams := map[string]func() *value.Map{
			"admin": admin.listen(route), "webops": webops.listen(route), "viewer": viewer.listen(route),
		}
		last := rand.Text()
		// /all_events has no receipt to wait for.
		admin.run(`{"client": "local", "tgt": "db1", "fun": "test.ping"}`, `["<object>"]`)
		const withPassword = `{"client": "local", "tgt": "web1", "fun": "test.arg_clean", "arg": ["admins-job"], ` +
			`"kwarg": {"password": "planted-password"}}`
		admin.run(withPassword, `["<object>"]`)
		const withPillar = `{"client": "local", "tgt": "web1", "fun": "test.arg_clean", ` +
			`"kwarg": {"pillar": {"db": "planted-pillar"}}}`
		admin.run(withPillar, `["<object>"]`)
		admin.send("POST", "/hook/deploy", `{"note": "a-webhook"}`,
			"Authorization: Bearer planted-header", "Cookie: session_id="+admin.hex)
		webops.run(`{"client": "local", "tgt": "web1", "fun": "test.echo", "arg": ["`+last+`"]}`, `["<object>"]`)
		visible := map[string]string{
			"admin": "admins-job planted-pillar a-webhook", "viewer": "admins-job", "webops": "",
		}
		for user, sees := range visible {
			heard := heardUntil(streams[user], last, "/ret/web1")
			planted := []string{
				"admins-job", "planted-pillar", "a-webhook", "planted-password", "planted-header", admin.hex,
			}
			for _, text := range planted {
				if want := strings.Contains(sees, text); strings.Contains(heard, text) != want {
					t.Errorf("on %s, %s should hear %s: %t", route, user, text, want)
				}
			}
		}
	}
}

func TestSaltAPIStreamsEndWithTheLogin(t *testing.T) {
	s := apiLogin(t, lab.Shared(t).Gateway, "webops")
	streams := []*contract.Stream{s.open("/events"), s.open("/ws"), s.open("/all_events")}
	s.send("POST", "/logout", "")
	for i, stream := range streams {
		if event, err := stream.Next(); err == nil || strings.Contains(err.Error(), "deadline") {
			t.Errorf("stream %d went on: %s, %v", i, value.JSON(event), err)
		}
	}
}

func TestSaltAPIStreamOutlivesWhatJSONLacks(t *testing.T) {
	s := apiLogin(t, lab.Shared(t).Gateway, "admin")
	next := s.listen("/events")
	const odd = `{client: local, tgt: web1, fun: test.arg_clean, arg: [!!binary /w==, .nan, {80: http}]}`
	apiExpect(t, s.send("POST", "/", odd, "Content-Type: application/x-yaml"), 200,
		`{"return": [{"web1": {"args": [{"$bytes": "/w=="}, {"$float": "NaN"}, {"80": "http"}], "kwargs": {}}}]}`)
	s.send("POST", "/hook/afterwards", "")
	heard := heardUntil(next, "hook/afterwards")
	if !strings.Contains(heard, `{"args":[{"$bytes":"/w=="},{"$float":"NaN"}`) {
		t.Errorf("the return is not in %.2000s", heard)
	}
}

func TestSaltAPIFormattedEvents(t *testing.T) {
	s := apiLogin(t, lab.Shared(t).Gateway, "webops")
	next := s.listen("/ws?format_events")
	s.send("GET", "/minions/web1", "")
	for _, pattern := range []string{`"web1":{"success":false}`, `"state":"complete"`, `{"minions":[{"grains":{`} {
		if frame := string(value.JSON(next())); !strings.Contains(frame, pattern) {
			t.Errorf("want %s in %.500s", pattern, frame)
		}
	}
}
