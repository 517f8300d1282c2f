package events_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	annsJob, ownJob = "20270102030405000001", "20270102030405000002"
	rules           = `{"external_auth": {"pam": {
		"boss": [".*", "@runner", "@wheel"], "ann": [{"web*": ["test.*"]}], "viewer": ["@jobs"],
		"watcher": [{"@runner": ["state.event"]}], "listener": ["@events"],
		"auditor": ["@jobs", {"@runner": ["state.event"]}], "keeper": [{"@wheel": ["key.list_all"]}]}}}`
)

// rig is a service on a bus that the test speaks for. Its time is synctest's.
type rig struct {
	*events.Service
	events.Jobs
	t        *testing.T
	bus      link.Listener
	settings *value.Map
}

func (r *rig) Listen(ctx context.Context, l link.Listener) {
	r.bus = l
	l.Connected()
	<-ctx.Done()
}

func (*rig) Audience(_ context.Context, jid string) jobs.Audience {
	return map[string]jobs.Audience{annsJob: {Owner: "ann"}, ownJob: {Owner: "root", Internal: true}}[jid]
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		defer regexp2.StopTimeoutClock() // An ACL's patterns start a goroutine, which must not outlive the test.
		eventBus, r := bus.New(slog.New(slog.DiscardHandler)), &rig{t: t}
		r.settings = r.parse(rules)
		r.Service = events.New(events.Options{
			Bus: eventBus, Jobs: r, WatchFiles: func(context.Context) {},
			Fleet: func(context.Context) (target.Fleet, error) { return target.Fleet{}, nil },
		})
		eventBus.AddListener(r.Service)
		go eventBus.Run(t.Context(), r)
		synctest.Wait()
		test(t, r)
	})
}

func (r *rig) parse(text string) *value.Map {
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		r.t.Fatal(err)
	}
	return parsed.(*value.Map)
}

func (r *rig) fire(tag, data string) { r.bus.Event(link.Event{Tag: tag, Data: r.parse(data)}) }

func (r *rig) caller(user string) *auth.Caller {
	return auth.NewCaller(link.Token{Name: user, Eauth: "pam"}, func() *value.Map { return r.settings })
}

func (r *rig) feed(user string, filter events.Filter, lastID string) *events.Feed {
	f, err := r.Feed(r.t.Context(), r.caller(user), filter, lastID)
	if err != nil {
		r.t.Fatal(err)
	}
	return f
}

// heard gives all that a feed sends within a time.
func (r *rig) heard(f *events.Feed, within time.Duration) (text string) {
	ctx, cancel := context.WithTimeout(r.t.Context(), within)
	defer cancel()
	for {
		frames, err := f.Next(ctx)
		if err != nil {
			return text
		}
		text += string(slices.Concat(frames...))
	}
}

// wantOnly checks which of some words a text holds.
func wantOnly(t *testing.T, what, text, all, wanted string) {
	t.Helper()
	for word := range strings.FieldsSeq(all) {
		if want := slices.Contains(strings.Fields(wanted), word); strings.Contains(text, word) != want {
			t.Errorf("%s should hold %s: %t\n%s", what, word, want, text)
		}
	}
}

func (r *rig) fireAssorted() (words string) {
	r.fire("salt/job/"+annsJob+"/new",
		`{"minions": ["web1"], "arg": ["anns-job", {"__kwarg__": true, "pillar": {"a": "inline"}, "password": `+
			`"hunter2"}]}`)
	r.fire("salt/run/"+ownJob+"/ret", `{"fun": "own-read", "return": "its-result"}`)
	r.fire("custom/thing", `{"id": "db1", "note": "custom-note"}`)
	r.fire("salt/minion/web1/start", `{"id": "web1", "cmd": "_minion_event"}`)
	r.fire("salt/key", `{"id": "new1", "act": "reject", "result": true}`)
	return "anns-job inline hunter2 own-read its-result custom-note started rejected"
}

func TestEachUserHearsWhatTheirRightsAllow(t *testing.T) {
	for user, wanted := range map[string]string{
		"boss":     "anns-job inline own-read its-result custom-note started rejected",
		"ann":      "anns-job inline started",
		"viewer":   "anns-job own-read",
		"watcher":  "custom-note started rejected",
		"listener": "anns-job own-read custom-note started rejected",
		"keeper":   "rejected",
		"stranger": "",
	} {
		withRig(t, func(t *testing.T, r *rig) {
			f := r.feed(user, events.Filter{}, "")
			words := r.fireAssorted()
			wantOnly(t, user+"'s feed", r.heard(f, time.Second), words, wanted)
		})
	}
}

// fireAboutJobs fires events that show jobs under other tags than salt/job/JID, and some that only seem to.
func (r *rig) fireAboutJobs() (words string) {
	r.fire("salt/batch/"+annsJob+"/progress", `{"state": {"fun": "cmd.run", "done": {"web1": {"ret": "batch-return"}},
		"arg": ["batch-argument", "password=hunter2", "pillar={a: inline}"]}}`)
	r.fire("syndic/lower/salt/job/"+annsJob+"/new", `{"note": "from-syndic"}`)
	r.fire("salt/job/chosen-jid/ret/web1", `{"note": "odd-jid"}`)
	r.fire("salt/later/"+annsJob+"/step", `{"note": "unknown-tag"}`)
	r.fire("later", `{"steps": [{"jid": "1", "return": "unknown-form"}]}`)
	r.fire("cluster/runner/delegate_cache_write", `{"bank": "its-bank", "key": "hunter2", "items": [["a", "hunter2"]]}`)
	r.fire("salt/auth", `{"id": "new1", "act": "error", "autosign_grains": {"uuid": "hunter2"}}`)
	r.fire("salt/netapi/hook/"+annsJob, `{"post": {"fun": "a-webhook", "arg": []}}`)
	r.fire("cluster/node/up", `{"cmd": "_minion_event", "data": {"jid": "1", "note": "custom-note"}}`)
	return "batch-argument batch-return from-syndic odd-jid unknown-tag unknown-form its-bank a-webhook custom-note " +
		"inline hunter2"
}

func TestNoEventShowsAJobToWhoMayNotReadIt(t *testing.T) {
	const (
		annsOwn = "batch-argument batch-return from-syndic "
		unknown = "unknown-tag unknown-form "
		others  = "its-bank a-webhook custom-note "
	)
	for user, wanted := range map[string]string{
		"boss":     annsOwn + unknown + others + "odd-jid inline",
		"listener": annsOwn + unknown + others + "odd-jid",
		"auditor":  annsOwn + unknown + others + "odd-jid",
		"viewer":   annsOwn + "odd-jid",
		"ann":      annsOwn + "inline",
		"watcher":  others,
	} {
		withRig(t, func(t *testing.T, r *rig) {
			f, raw := r.feed(user, events.Filter{}, ""), r.Raw(r.caller(user))
			words := r.fireAboutJobs()
			wantOnly(t, user+"'s feed", r.heard(f, time.Second), words, wanted)
			shown, err := raw.Next(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var text string
			for _, e := range shown {
				text += string(value.JSON(e.Data))
			}
			wantOnly(t, user+"'s raw stream", text, words, wanted)
		})
	}
}

func TestRightsAreThoseOfTheMoment(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		f := r.feed("boss", events.Filter{}, "")
		words := r.fireAssorted()
		r.settings = r.parse(`{"external_auth": {"pam": {"boss": ["@jobs"]}}}`)
		wantOnly(t, "the feed", r.heard(f, time.Second), words, "anns-job own-read")
	})
}

func TestFilters(t *testing.T) {
	for wanted, filter := range map[string]events.Filter{
		"started rejected":        {Types: []string{"key", "minion"}},
		"custom-note":             {Tags: []string{"custom/*"}},
		"own-read its-result":     {JIDs: []string{ownJob}},
		"anns-job inline started": {Minions: []string{"web1"}},
		"":                        {JIDs: []string{annsJob}, Minions: []string{"db1"}},
	} {
		withRig(t, func(t *testing.T, r *rig) {
			f := r.feed("boss", filter, "")
			words := r.fireAssorted()
			wantOnly(t, "the feed", r.heard(f, time.Second), words, wanted)
		})
	}
	withRig(t, func(t *testing.T, r *rig) {
		_, err := r.Feed(t.Context(), r.caller("boss"), events.Filter{JIDs: []string{"x"}}, "")
		if !errors.Is(err, api.InvalidRequest) {
			t.Errorf("a bad jid gives %v", err)
		}
	})
}

func TestAHeartbeatBreaksEachSilenceAndCarriesThePlace(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		f := r.feed("boss", events.Filter{Tags: []string{"wanted"}}, "")
		r.heard(f, time.Second)
		// Events that the filter drops must not put the heartbeat off.
		time.AfterFunc(events.Heartbeat/2, func() { r.fire("passed-over", `{}`) })
		start := time.Now()
		frames, err := f.Next(t.Context())
		id, ok := strings.CutPrefix(string(slices.Concat(frames...)), ": heartbeat\nid: ")
		if err != nil || !ok || time.Since(start) != events.Heartbeat {
			t.Fatalf("after %s came %q, %v", time.Since(start), frames, err)
		}
		if beats := strings.Count(r.heard(f, 3*events.Heartbeat+time.Second), ": heartbeat"); beats != 3 {
			t.Errorf("%d heartbeats came in the time of three", beats)
		}
		r.fire("missed", `{}`)
		resumed := r.feed("boss", events.Filter{}, strings.TrimSpace(id))
		wantOnly(t, "the resumed feed", r.heard(resumed, time.Second), "passed-over missed gap", "missed")
	})
}

func TestAGapPassesEveryFilterAndRight(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		f, raw := r.feed("stranger", events.Filter{Tags: []string{"nothing"}}, ""), r.Raw(r.caller("stranger"))
		r.JobsMissed()
		wantOnly(t, "the feed", r.heard(f, time.Second), `"gap":"overload" "gap":"bus_lost"`, `"gap":"overload"`)
		r.bus.Disconnected(io.EOF)
		for _, f := range []*events.Feed{f, r.feed("stranger", events.Filter{}, "")} {
			wantOnly(t, "the feed", r.heard(f, time.Second), `"gap":"overload" "gap":"bus_lost"`, `"gap":"bus_lost"`)
		}
		// The overload left out only typed events, which salt-api's clients never get.
		shown, err := raw.Next(t.Context())
		if len(shown) != 1 || shown[0].Tag != "saltgate/gap" || shown[0].Data.Text("cause") != "bus_lost" {
			t.Errorf("the raw stream gave %v, %v", shown, err)
		}
	})
}

func TestAFeedThatFallsBehindIsEnded(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		f := r.feed("boss", events.Filter{}, "")
		r.heard(f, time.Second)
		id := f.ID()
		for range bus.MaxLagEvents + 1 {
			r.bus.Event(link.Event{Tag: "flood"})
		}
		if _, err := f.Next(t.Context()); !errors.Is(err, bus.ErrTooSlow) {
			t.Errorf("got %v", err)
		}
		resumed := r.heard(r.feed("boss", events.Filter{}, id), time.Second)
		wantOnly(t, "the resumed feed", resumed, "too_old flood", "too_old")
	})
}
