package native

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

var (
	ann      = link.Identity{Token: "abc123", User: "ann"}
	ping     = link.Publication{Tgt: "*", TgtType: "glob", Fun: "test.ping"}
	accepted = value.NewMap("load", value.NewMap("jid", "1", "minions", []any{"web1"}))
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code api.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got the error %v, want %s", err, code)
	}
}

func newLink(settings string, timeout time.Duration) (*Link, error) {
	m, err := config.Parse(settings)
	if err != nil {
		return nil, err
	}
	return New(config.NewSource(m), timeout, slog.New(slog.DiscardHandler))
}

// scripted is a request server on the tcp transport, for the faults that a master shows only by accident.
type scripted struct {
	*Link
	requests atomic.Int64
	// sockets gives each connection that it has accepted.
	sockets chan net.Conn
}

// serve answers each load by the script. A nil answer is never sent.
func serve(t *testing.T, settings string, timeout time.Duration, script func(load *value.Map) any) *scripted {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	s := &scripted{sockets: make(chan net.Conn, 2*maxInFlight)}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.Link, err = newLink(fmt.Sprintf("transport: tcp\nret_port: %s\nroot_dir: %s\n%s", port, t.TempDir(), settings),
		timeout)
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(listener.Close(), s.Close())) })
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			s.sockets <- socket
			go s.answer(socket, script)
		}
	}()
	return s
}

func (s *scripted) answer(socket net.Conn, script func(load *value.Map) any) {
	defer socket.Close()
	frames := msgpack.NewDecoder(socket)
	for frame, err := value.UnpackNext(frames); err == nil; frame, err = value.UnpackNext(frames) {
		s.requests.Add(1)
		if reply := script(value.AsMap(frame).Map("body").Map("load")); reply != nil {
			_, _ = socket.Write(value.Pack(value.NewMap("head", value.AsMap(frame).Get("head"), "body", reply)))
		}
	}
}

func TestNewRefusesWhatItCannotSpeak(t *testing.T) {
	for settings, want := range map[string]string{
		"transport: ws":                      `line 1: transport is "ws"`,
		"transport: tcp\nssl: {certfile: c}": "line 2: ssl puts TLS",
	} {
		_, err := newLink(settings, time.Minute)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--upstream") {
			t.Errorf("%q gave %v", settings, err)
		}
	}
}

func TestPublishSendsOnlyAllowedFields(t *testing.T) {
	loads := make(chan *value.Map, 1)
	s := serve(t, "ext_job_cache: redis", time.Minute, func(load *value.Map) any { loads <- load; return accepted })
	p := ping
	p.Ret, p.Options = "mysql", value.NewMap("delimiter", "|", "token", "def", "auth_list", []any{".*"}, "master_id", "x")
	_, err := s.Publish(t.Context(), ann, p)
	check(t, err)
	const want = `{'tgt': '*', 'tgt_type': 'glob', 'fun': 'test.ping', 'arg': [], 'ret': 'mysql,redis', ` +
		`'kwargs': {'delimiter': '|', 'token': 'abc123'}, 'user': 'ann', 'cmd': 'publish'}`
	if got := value.Repr(<-loads); got != want {
		t.Errorf("sent %s", got)
	}
	_, err = s.Publish(t.Context(), link.Identity{}, p)
	wantCode(t, err, api.Unauthenticated)
	if s.requests.Load() != 1 {
		t.Error("a publish left without credentials")
	}
}

func TestALostAcknowledgementIsUnknownAndNotRetried(t *testing.T) {
	s := serve(t, "", 200*time.Millisecond, func(load *value.Map) any {
		if load.Text("cmd") == "publish" && load.Text("fun") == "raises" {
			return "Some exception handling minion payload"
		}
		return nil
	})
	_, err := s.Publish(t.Context(), ann, ping)
	wantCode(t, err, api.OutcomeUnknown)
	_, err = s.Runner(t.Context(), ann, link.Call{Fun: "test.arg"})
	wantCode(t, err, api.OutcomeUnknown)
	_, err = s.Publish(t.Context(), ann, link.Publication{Fun: "raises"})
	wantCode(t, err, api.OutcomeUnknown)
	wantCode(t, s.Ping(t.Context()), api.MasterUnavailable)
	if n := s.requests.Load(); n > 4 {
		t.Errorf("4 calls made %d requests", n)
	}
}

func TestAConnectionThatTheMasterClosedIsNotUsed(t *testing.T) {
	s := serve(t, "", time.Minute, func(*value.Map) any { return accepted })
	for range 3 {
		_, err := s.Publish(t.Context(), ann, ping)
		check(t, err)
		check(t, (<-s.sockets).Close())
	}
	if n := s.requests.Load(); n != 3 {
		t.Errorf("3 calls made %d requests", n)
	}
}

func TestAPublishOutlivesItsCaller(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	s := serve(t, "", time.Minute, func(*value.Map) any { leave(); return accepted })
	if ack, err := s.Publish(ctx, ann, ping); err != nil || ack.JID != "1" {
		t.Errorf("got %v, %v", ack, err)
	}
	_, err := s.Publish(ctx, ann, ping)
	wantCode(t, err, api.MasterUnavailable)
}

func TestRequestsInFlightAreBounded(t *testing.T) {
	var arrived, callers sync.WaitGroup
	arrived.Add(maxInFlight)
	release := make(chan struct{})
	s := serve(t, "", time.Minute, func(*value.Map) any { arrived.Done(); <-release; return accepted })
	for range maxInFlight {
		callers.Go(func() { _, _ = s.Publish(t.Context(), ann, ping) })
	}
	arrived.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := s.Publish(ctx, ann, ping)
	wantCode(t, err, api.MasterUnavailable)
	close(release)
	callers.Wait()
}

func TestTheKeyIsReadAgain(t *testing.T) {
	s := serve(t, "user: salt", time.Minute, func(load *value.Map) any { return value.NewMap("jid", load.Get("key")) })
	check(t, os.MkdirAll(s.config().CacheDir, 0o700))
	for _, key := range []string{"before", "after"} {
		check(t, os.WriteFile(filepath.Join(s.config().CacheDir, ".salt_key"), []byte(key), 0o600))
		if got, err := s.Runner(t.Context(), link.Self(), link.Call{}); got != key {
			t.Errorf("sent the key %q (%v), want %q", got, err, key)
		}
	}
}

func TestRevokeDoesNotWaitForTheRelease(t *testing.T) {
	s := serve(t, "", time.Minute, func(*value.Map) any { return nil })
	s.source.SetRelease(release.Release{})
	s.source.ExpectRelease()
	check(t, os.MkdirAll(s.config().TokenDir, 0o700))
	for _, name := range []string{ann.Token, ann.Token + ".p"} {
		path := filepath.Join(s.config().TokenDir, name)
		check(t, os.WriteFile(path, nil, 0o600))
		check(t, s.Revoke(t.Context(), ann.Token))
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s is still there", name)
		}
	}
}

func TestRevokeSaysWhenTheTokenLivesOn(t *testing.T) {
	known := func(load *value.Map) any { return value.NewMap("token", load.Get("token")) }
	s := serve(t, "", time.Minute, known)
	err := s.Revoke(t.Context(), ann.Token)
	wantCode(t, err, api.MasterError)
	if strings.Contains(fmt.Sprint(err), ann.Token) {
		t.Errorf("the error holds the token: %v", err)
	}
	wantCode(t, s.Revoke(t.Context(), "../.root_key"), api.Unauthenticated)
	wantCode(t, serve(t, "cache: redis", time.Minute, known).Revoke(t.Context(), ann.Token), api.Unsupported)
}

func TestAMasterThatHasNotJoinedItsClusterIsUnavailable(t *testing.T) {
	s := serve(t, "", time.Minute, func(*value.Map) any {
		return value.NewMap("enc", "clear", "load", value.NewMap("ret", false, "cluster_retry", true))
	})
	_, err := s.Publish(t.Context(), ann, ping)
	wantCode(t, err, api.MasterUnavailable)
	_, err = s.CheckToken(t.Context(), ann.Token)
	wantCode(t, err, api.MasterUnavailable)
}

func TestAJobWithoutAJIDHasNotRun(t *testing.T) {
	failure := value.NewMap("error", "Master failed to assign jid")
	for _, reply := range []*value.Map{failure, value.NewMap("enc", "clear", "load", failure)} {
		_, err := serve(t, "", time.Minute, func(*value.Map) any { return reply }).Publish(t.Context(), ann, ping)
		if !errors.Is(err, api.MasterError) || !strings.Contains(err.Error(), "a jid") {
			t.Errorf("%s gave %v", value.Repr(reply), err)
		}
	}
}
