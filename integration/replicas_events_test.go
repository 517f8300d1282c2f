package integration_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

const hookTags = "tag=salt/netapi/hook/*"

var stampField = regexp.MustCompile(`"_stamp":"[^"]+"`)

type eventReplicas struct{ *lab.Replicas }

// TestReplicasShareEvents shares one lab. The later parts stop its replicas and Redis.
func TestReplicasShareEvents(t *testing.T) {
	t.Parallel()
	withSecret := lab.GatewayOptions{Env: []string{"SALTGATE_WEBHOOK_SECRETS=" + hookSecret}}
	r := eventReplicas{lab.StartReplicas(t, lab.Options{Minions: 2, Gateway: withSecret})}
	t.Run("the same on both", r.same)
	t.Run("rights and secrets", r.rights)
	t.Run("resuming on the other", r.resume)
	t.Run("files", func(t *testing.T) { _, follower := r.roles(t); follower.files(t) })
	t.Run("a new leader", r.newLeader)
	t.Run("Redis comes back empty", r.redisEmptied)
}

func (r eventReplicas) roles(t *testing.T) (leader, follower eventLab) {
	l, f := r.Roles(t)
	return eventLab{r.At(l)}, eventLab{r.At(f)}
}

// between gives a stream's events after one webhook's and up to another's.
func (l *listener) between(first, last string) (text string) {
	l.t.Helper()
	l.until("hook/" + first)
	start := len(l.text)
	l.until("hook/" + last)
	frames := strings.SplitAfter(l.text[start:], "\n\n")
	return strings.Join(slices.DeleteFunc(frames, func(frame string) bool { return strings.HasPrefix(frame, ":") }), "")
}

func (r eventReplicas) same(t *testing.T) {
	leader, follower := r.roles(t)
	streams := []*listener{leader.listen(t, "admin", ""), follower.listen(t, "admin", "")}
	leader.hook(t, "first", "")
	job := jobsAs(t, follower.Lab, "admin").submit(`{"tgt": "*", "fun": "test.ping", "wait": true}`)
	follower.hook(t, "last", "")
	here, there := streams[0].between("first", "last"), streams[1].between("first", "last")
	if here != there {
		t.Errorf("the leader sent\n%s\nand the follower\n%s", here, there)
	}
	counts := map[string]int{
		"event: job_started": 1, "event: job_return": 2, "event: job_ended": 1, "salt/job/" + job.JID + "/ret/web1": 1,
	}
	for text, want := range counts {
		if got := strings.Count(there, text); got != want {
			t.Errorf("%q came %d times, not %d", text, got, want)
		}
	}
}

func (r eventReplicas) rights(t *testing.T) {
	leader, follower := r.roles(t)
	sees := map[string]string{"admin": "admins-job planted-pillar a-webhook", "viewer": "admins-job", "webops": ""}
	typed, raw, dialect := map[string]*listener{}, map[string]*listener{}, map[string]func() string{}
	for user := range sees {
		typed[user], raw[user] = follower.listen(t, user, jobTypes), follower.listen(t, user, "type=raw")
		next := apiLogin(t, follower.Gateway, user).listen("/events")
		dialect[user] = func() string { return heardUntil(next, "the-end", "/ret/web1") }
	}
	jobsAs(t, leader.Lab, "admin").submit(`{"tgt": "web1", "fun": "test.arg_clean", "arg": ["admins-job"], "wait": true,
		"kwarg": {"password": "planted-password", "pillar": {"db": "planted-pillar"}}}`)
	leader.hook(t, "deploy", `{"note": "a-webhook", "token": "planted-token"}`)
	jobsAs(t, leader.Lab, "webops").submit(`{"tgt": "web1", "fun": "test.echo", "arg": ["the-end"], "wait": true}`)
	for user, seen := range sees {
		typed[user].until("job_ended", "the-end")
		raw[user].until("the-end", "/ret/web1")
		streams := map[string]string{
			"typed": typed[user].text, "raw": raw[user].text, "salt-api's": dialect[user](),
		}
		for kind, heard := range streams {
			planted := []string{"admins-job", "planted-pillar", "a-webhook", "planted-password", "planted-token"}
			for _, text := range planted {
				want := strings.Contains(seen, text) && (kind != "typed" || text != "a-webhook")
				if strings.Contains(heard, text) != want {
					t.Errorf("in %s events, %s should hear %s: %t", kind, user, text, want)
				}
			}
		}
	}
}

func (r eventReplicas) resume(t *testing.T) {
	leader, follower := r.roles(t)
	ids := []string{follower.hook(t, "1", ""), leader.hook(t, "2", ""), follower.hook(t, "3", "")}
	here := leader.listen(t, "admin", hookTags, ids[0])
	if e := here.next(); e.ID != ids[1] {
		t.Errorf("after the first webhook came %+v", e)
	}
	follower.listen(t, "admin", hookTags, here.lastID).expect("raw salt/netapi/hook/3")
	lab.Check(t, follower.Gateway.Restart(t.Context()))
	follower.listen(t, "admin", hookTags, ids[0]).expect("raw salt/netapi/hook/2", "raw salt/netapi/hook/3")
	follower.listen(t, "admin", hookTags, "nonsense").expect("gap unknown_id")
}

// afterGaps reads one or more gaps of a failover, and gives the event that follows.
func (l *listener) afterGaps() api.Event {
	l.t.Helper()
	l.expect("gap failover")
	for {
		if e := l.next(); e.Gap != api.GapFailover {
			return e
		}
	}
}

// awaitHook fires webhooks until one has come through the stream, and gives its id.
func (l eventLab) awaitHook(t *testing.T) (id string) {
	t.Helper()
	lab.Eventually(t, "the stream to flow", func() bool {
		response := l.Anonymous(t).Do("POST", "/hook/again", "", "X-Gitlab-Token: "+hookSecret)
		id = response.Header.Get("X-Event-Id")
		return response.Status == http.StatusOK && id != ""
	})
	return id
}

func (r eventReplicas) newLeader(t *testing.T) {
	restart := func(g *lab.Gateway) func() { return func() { lab.Check(t, g.Restart(t.Context())) } }
	for i, lose := range []func(*lab.Gateway) (bringBack func()){
		func(g *lab.Gateway) func() { g.Kill(); return restart(g) },
		func(g *lab.Gateway) func() { g.Stop(); return restart(g) },
		func(g *lab.Gateway) func() {
			thaw := g.Freeze()
			return func() { thaw(); lab.Eventually(t, "the thawed replica", g.Ready) }
		},
	} {
		leader, follower := r.roles(t)
		stream := follower.listen(t, "admin", hookTags)
		dialect := apiLogin(t, follower.Gateway, "webops").listen("/events")
		before := leader.hook(t, fmt.Sprint("before/", i), "")
		stream.expect(fmt.Sprint("raw salt/netapi/hook/before/", i))
		bringBack := lose(leader.Gateway)
		heardUntil(dialect, "saltgate/gap", "failover")
		follower.awaitHook(t)
		bringBack()
		live := stream.afterGaps()
		resumed := leader.listen(t, "admin", hookTags, before).afterGaps()
		if orZero(live.Tag) != "salt/netapi/hook/again" || resumed.ID != live.ID {
			t.Errorf("after the gap came %+v, and on resuming %+v", live, resumed)
		}
		follower.hook(t, "after", "")
		stream.until("hook/after")
		stamps := stampField.FindAllString(stream.text, -1)
		if len(slices.Compact(slices.Sorted(slices.Values(stamps)))) != len(stamps) || len(stamps) < 3 {
			t.Errorf("an event came twice, or without a stamp:\n%s", stream.text)
		}
	}
}

func (r eventReplicas) redisEmptied(t *testing.T) {
	leader, follower := r.roles(t)
	stream := follower.listen(t, "admin", hookTags)
	before := leader.hook(t, "before", "")
	stream.expect("raw salt/netapi/hook/before")
	r.Redis.Stop()
	stream.expect("gap failover")
	r.Redis.Start(t)
	lab.Check(t, leader.Gateway.Restart(t.Context()))
	follower.awaitHook(t)
	live := stream.afterGaps()
	resumed := leader.listen(t, "admin", hookTags, before).afterGaps()
	if resumed.ID != live.ID {
		t.Errorf("after the gap came %+v, and on resuming %+v", live, resumed)
	}
}
