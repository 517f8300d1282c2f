package proxy

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

var (
	ann  = link.Identity{Token: "abc123", User: "ann"}
	ping = link.Publication{Tgt: "*", TgtType: "glob", Fun: "test.ping"}
)

const noResends = `{"request_channel_tries": 1}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// upstream is a salt-api under the prefix /salt, with TLS, that answers jobs by a script.
type upstream struct {
	*httptest.Server
	options      Options
	logins, jobs atomic.Int64
	configReads  atomic.Int64
	masterDown   atomic.Bool
	settings     atomic.Pointer[string]
}

func serve(t *testing.T, settings string, script func(w http.ResponseWriter, r *http.Request, low *value.Map)) *upstream {
	u := &upstream{}
	u.settings.Store(&settings)
	u.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		sent, _ := value.ParseJSON(body)
		low := value.AsMap(first(sent))
		switch {
		case r.URL.Path == "/salt/login":
			fmt.Fprintf(w, `{"return": [{"token": "a%d", "user": "ann", "eauth": %q, "perms": ["@jobs"]}]}`,
				u.logins.Add(1), value.AsMap(sent).Text("eauth"))
		case low.Map("kwarg").Text("string") == normalize.SettingsTemplate:
			u.configReads.Add(1)
			fmt.Fprintf(w, `{"return": [{"data": {"return": %q}}]}`, normalize.PrivatePrefix+*u.settings.Load())
		case low.Text("fun") == "saltgate" && u.masterDown.Load():
			http.Error(w, "<p>Salt Master is not available.</p>", http.StatusServiceUnavailable)
		case low.Text("fun") == "saltgate":
			w.WriteHeader(http.StatusBadRequest)
		default:
			u.jobs.Add(1)
			script(w, r, low)
		}
	}))
	u.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	u.StartTLS()
	t.Cleanup(u.Close)
	u.options = Options{
		URL: u.URL + "/salt", CAFile: filepath.Join(t.TempDir(), "ca.pem"), Timeout: time.Minute,
		Log: slog.New(slog.DiscardHandler),
	}
	check(t, os.WriteFile(u.options.CAFile,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: u.Certificate().Raw}), 0o600))
	return u
}

func (u *upstream) open(t *testing.T) *Link {
	l, err := Open(t.Context(), u.options)
	check(t, err)
	t.Cleanup(func() { check(t, l.Close()) })
	return l
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	u := serve(t, noResends, nil)
	for want, change := range map[string]func(*Options){
		"--upstream-ca names the certificates": func(o *Options) { o.CAFile = "" },
		"is not in PEM":                        func(o *Options) { o.CAFile = os.DevNull },
		"with no user, password or query": func(o *Options) {
			o.URL = strings.Replace(o.URL, "//", "//ann:secret@", 1)
		},
		"must have the form https://": func(o *Options) { o.URL = strings.TrimPrefix(o.URL, "https://") },
	} {
		options := u.options
		change(&options)
		_, err := Open(t.Context(), options)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if u.logins.Load() > 0 {
		t.Error("the password went to a server that was not verified")
	}
}

func TestAWriteIsSentOnceWhateverComesBack(t *testing.T) {
	type answer struct {
		status int
		page   string
	}
	for a, want := range map[answer]api.Code{
		{0, "the connection breaks"}:                    api.OutcomeUnknown,
		{200, "<html>a captive page</html>"}:            api.OutcomeUnknown,
		{200, `{"return": [{}]}`}:                       api.NoMatch,
		{307, ""}:                                       api.MasterError,
		{400, "<p>Client disabled: 'local_async'.</p>"}: api.ClientDisabled,
		{401, "<p>Authorization error occurred.</p>"}:   api.Forbidden,
		{401, "<p>Authentication error occurred.</p>"}:  api.Unauthenticated,
		{413, ""}: api.TooLarge,
		{500, `{"status": 500, "return": "Traceback"}`}: api.OutcomeUnknown,
		{502, ""}: api.OutcomeUnknown,
		{503, "<p>Message timed out</p><pre>Traceback"}:   api.OutcomeUnknown,
		{503, "<p>Salt Master is not available.</p><pre"}: api.MasterUnavailable,
	} {
		u := serve(t, noResends, func(w http.ResponseWriter, _ *http.Request, _ *value.Map) {
			if a.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", "/salt/")
			w.WriteHeader(a.status)
			fmt.Fprint(w, a.page)
		})
		_, err := u.open(t).Publish(t.Context(), ann, ping)
		if !errors.Is(err, want) || strings.Contains(err.Error(), "Traceback") || u.jobs.Load() != 1 {
			t.Errorf("%v gave %v after %d requests, want %s", a, err, u.jobs.Load(), want)
		}
	}
}

func TestNothingIsSentToASaltAPIThatIsDown(t *testing.T) {
	u := serve(t, noResends, nil)
	l := u.open(t)
	check(t, l.Close())
	u.Close()
	if _, err := l.Publish(t.Context(), ann, ping); !errors.Is(err, api.MasterUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestWhatSaltAPIWouldChangeIsRefused(t *testing.T) {
	l := serve(t, noResends, nil).open(t)
	for _, arg := range []any{[]byte{0xff}, math.NaN(), value.NewMap(int64(80), "http"), "name=value"} {
		_, err := l.Runner(t.Context(), ann, link.Call{Fun: "test.arg", Arg: []any{arg}})
		if !errors.Is(err, api.Unsupported) {
			t.Errorf("%s gave %v", value.Repr(arg), err)
		}
	}
}

func TestTheAccountLogsInAgainAndCallersDoNot(t *testing.T) {
	l := serve(t, noResends, func(w http.ResponseWriter, r *http.Request, _ *value.Map) {
		if r.Header.Get("X-Auth-Token") != "a2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"return": [{"jid": "1"}]}`)
	}).open(t)
	_, err := l.Publish(t.Context(), link.Self(), ping)
	check(t, err)
	if _, err := l.Publish(t.Context(), ann, ping); !errors.Is(err, api.Unauthenticated) {
		t.Errorf("a caller's forgotten session gave %v", err)
	}
}

func TestLowstateIsAlwaysSSHAsTheCaller(t *testing.T) {
	l := serve(t, noResends, func(w http.ResponseWriter, r *http.Request, low *value.Map) {
		fmt.Fprintf(w, `{"return": [%s]}`, value.JSON([]any{r.Header.Get("X-Auth-Token"), low}))
	}).open(t)
	got, err := l.Lowstate(t.Context(), ann, value.NewMap("client", "wheel", "tgt", "*", "token", "def", "eauth", "pam"))
	if value.Repr(got) != `['abc123', {'client': 'ssh', 'tgt': '*'}]` {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestPermsCountOnlyWhereTheyAreTheTokensACL(t *testing.T) {
	l := serve(t, `{"keep_acl_in_token": true}`, nil).open(t)
	for eauth, want := range map[string]int{"rest": 1, "ldap": 0} {
		token, err := l.Login(t.Context(), link.Credentials{Eauth: eauth})
		if !token.HasAuthList || len(token.AuthList) != want {
			t.Errorf("%s gave %v, %v", eauth, token.AuthList, err)
		}
	}
}

// untilGap is a listener that stops at its first gap.
type untilGap struct {
	heard []string
	cause error
	stop  func()
}

func (l *untilGap) Connected()         { l.heard = append(l.heard, "connected") }
func (l *untilGap) Event(e link.Event) { l.heard = append(l.heard, e.Tag+value.Repr(e.Data)) }

func (l *untilGap) Disconnected(cause error) {
	l.cause = cause
	l.stop()
}

func TestARefusedStreamNamesTheMissingRight(t *testing.T) {
	u := serve(t, noResends, func(w http.ResponseWriter, _ *http.Request, _ *value.Map) {
		w.WriteHeader(http.StatusUnauthorized)
	})
	ctx, stop := context.WithCancel(t.Context())
	listener := &untilGap{stop: stop}
	u.open(t).Listen(ctx, listener)
	if !errors.Is(listener.cause, api.MasterError) || !strings.Contains(listener.cause.Error(), "'@events'") {
		t.Errorf("got %v", listener.cause)
	}
	if u.logins.Load() != 1 {
		t.Errorf("the account logged in %d times, though its session was good", u.logins.Load())
	}
}

func TestTheConfigurationIsReadAgainForAnotherRelease(t *testing.T) {
	u := serve(t, noResends, nil)
	l := u.open(t)
	go l.Follow(t.Context())
	// Follow takes the first release that it sees for that of Open's reading, so the releases go on changing.
	for patch := 1; u.configReads.Load() < 2; patch++ {
		if patch > 600 {
			t.Fatal("the configuration was not read again")
		}
		l.Config().SetRelease(release.Release{Series: 3008, Patch: patch})
		time.Sleep(100 * time.Millisecond)
	}
}

// A caller with an API token reads without any call to salt-api, so the reading must not wait for one.
func TestTheConfigurationIsReadAgainThoughNobodyLogsIn(t *testing.T) {
	u := serve(t, noResends, func(w http.ResponseWriter, _ *http.Request, _ *value.Map) { fmt.Fprint(w, "retry: 400\n") })
	l := u.open(t)
	go l.Follow(t.Context())
	await := func(user string, age time.Duration, cause func()) {
		u.settings.Store(new(`{"external_auth": {"pam": {"` + user + `": []}}}`))
		l.configReadAt.Store(new(time.Now().Add(-age)))
		cause()
		testkit.Eventually(t, "the rules of "+user, func() bool {
			return l.Config().Current().ExternalAuth.Map("pam").Has(user)
		})
	}
	await("ann", configMaxAge, func() {})
	await("bob", time.Minute, func() { go l.Listen(t.Context(), &untilGap{stop: func() {}}) })
}

func TestListenReadsSaltAPIsStream(t *testing.T) {
	l := serve(t, noResends, func(w http.ResponseWriter, _ *http.Request, _ *value.Map) {
		fmt.Fprint(w, "retry: 400\n",
			"tag: a\ndata: {\"tag\": \"forged\", \"data\": {}}\ndata: {\"tag\": \"a\", \"data\": {\"n\": NaN}}\n\n",
			"tag: b\ndata: {broken\n\n",
			"tag: c\ndata: {\"tag\": \"c\", \"data\": {}}\n\n",
			"tag: cut short\n")
	}).open(t)
	ctx, stop := context.WithCancel(t.Context())
	listener := &untilGap{stop: stop}
	l.Listen(ctx, listener)
	if got := strings.Join(listener.heard, " "); got != "connected a{'n': nan} c{}" {
		t.Errorf("heard %s", got)
	}
}

func TestAQuietStreamEndsWhenTheMasterHasGone(t *testing.T) {
	var u *upstream
	u = serve(t, noResends, func(w http.ResponseWriter, r *http.Request, _ *value.Map) {
		fmt.Fprint(w, "retry: 400\n")
		u.masterDown.Store(http.NewResponseController(w).Flush() == nil)
		<-r.Context().Done()
	})
	ctx, stop := context.WithCancel(t.Context())
	listener := &untilGap{stop: stop}
	u.open(t).Listen(ctx, listener)
	if len(listener.heard) != 1 {
		t.Errorf("heard %s before the gap", listener.heard)
	}
}

func TestAStreamThatOwesAJobsEventsIsAGap(t *testing.T) {
	for heard, want := range map[uint64]error{0: errDeaf, 1: context.DeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			var p pulse
			p.expect()()
			time.AfterFunc(3*time.Second, func() { p.heard.Add(heard) })
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if err := p.watch(ctx, func(context.Context) error { return nil }); !errors.Is(err, want) {
				t.Errorf("with %d events the watch ended with %v", heard, err)
			}
		})
	}
}

func TestACallThatSaltAPIMightSendAgainIsRefused(t *testing.T) {
	u := serve(t, "{}", func(w http.ResponseWriter, _ *http.Request, _ *value.Map) {
		fmt.Fprint(w, `{"return": [{"data": {"jid": "1", "success": true}}]}`)
	})
	l := u.open(t)
	_, wheelErr := l.Wheel(t.Context(), ann, link.Call{Fun: "key.gen_accept"})
	_, runnerErr := l.Runner(t.Context(), ann, link.Call{Fun: "state.orchestrate"})
	for _, err := range []error{wheelErr, runnerErr, l.Fire(t.Context(), "deploy", nil)} {
		if !errors.Is(err, api.Unsupported) || !strings.Contains(err.Error(), "request_channel_tries: 1") {
			t.Errorf("got %v", err)
		}
	}
	if u.jobs.Load() > 0 {
		t.Error("a call was sent")
	}
	_, err := l.Wheel(t.Context(), link.Self(), link.Call{Fun: "key.list_all"})
	check(t, err)

	u.settings.Store(new(noResends))
	l.configReadAt.Store(new(time.Now().Add(-time.Minute)))
	_, err = l.Wheel(t.Context(), ann, link.Call{Fun: "key.gen_accept"})
	check(t, err)
}

func TestOurOwnResultIsHeardThoughTheStreamLosesIt(t *testing.T) {
	l := serve(t, noResends, func(w http.ResponseWriter, _ *http.Request, _ *value.Map) {
		fmt.Fprint(w, "return:\n- data:\n    return: !!binary |\n      /w==\n    tag: salt/run/1/ret\n"+
			"  tag: salt/run/2/ret\n")
	}).open(t)
	listener := &untilGap{}
	l.relay.attach(listener)
	jid, err := l.Runner(t.Context(), link.Self(), link.Call{Fun: "jobs.list_job"})
	check(t, err)
	got := strings.Join(listener.heard, " ")
	if jid != "2" || got != `salt/run/2/ret{'return': b'\xff', 'tag': 'salt/run/1/ret'}` {
		t.Errorf("got the jid %s, and heard %s", jid, got)
	}
}

func TestRequestsStartOneByOneWhereSaltAPINeedsThat(t *testing.T) {
	for salt, want := range map[release.Release]time.Duration{{Series: 3006, Patch: 30}: headStart, release.Newest: 0} {
		synctest.Test(t, func(t *testing.T) {
			l := &Link{source: config.NewSource(&config.Master{Release: salt}), starting: semaphore.NewWeighted(1)}
			began := time.Now()
			letNextStart, err := l.stagger(t.Context())
			check(t, err)
			letNextStart()
			for range 2 { // These are never answered.
				_, err = l.stagger(t.Context())
				check(t, err)
			}
			if waited := time.Since(began); waited != want {
				t.Errorf("on %s the last request waited %v", salt, waited)
			}
		})
	}
}
