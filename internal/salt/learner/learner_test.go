package learner

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// scripted is a master that answers each question with what the test sends: a version or an error.
type scripted struct {
	asked   chan struct{}
	answers chan any
}

// ReadRunner ignores its context, as an answer that is already on its way would.
func (s scripted) ReadRunner(context.Context, link.Call) (any, error) {
	s.asked <- struct{}{}
	answer := <-s.answers
	if err, ok := answer.(error); ok {
		return nil, err
	}
	return answer, nil
}

func (s scripted) answer(v any) {
	<-s.asked
	s.answers <- v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, proxied bool) (*Learner, scripted) {
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	settings, err := config.Load(t.TempDir())
	check(t, err)
	settings.Remote = proxied
	salt := scripted{make(chan struct{}), make(chan any)}
	l, err := Open(t.Context(), Options{
		Config: config.NewSource(settings), DB: db, Master: salt, Log: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	stopped := make(chan struct{})
	go func() {
		l.Run(t.Context())
		close(stopped)
	}()
	t.Cleanup(func() { <-stopped })
	return l, salt
}

func wantRelease(t *testing.T, l *Learner, want string) {
	t.Helper()
	m, err := l.Config.AwaitRelease(t.Context())
	check(t, err)
	if m.Release.String() != want {
		t.Errorf("the release is %s, want %s", m.Release, want)
	}
}

func TestNothingIsGuessedBeforeTheFirstAnswer(t *testing.T) {
	l, salt := start(t, false)
	l.Disconnected(errors.New("the master is down"))
	if _, err := l.Config.AwaitRelease(t.Context()); !errors.Is(err, config.ErrReleaseUnknown) {
		t.Errorf("got %v", err)
	}

	l.Connected()
	salt.answer(errors.New("no worker has started"))
	<-salt.asked
	if _, err := l.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "no worker has started") {
		t.Errorf("the check gave %v", err)
	}
	salt.answers <- "3007.8"
	wantRelease(t, l, "3007.8")
}

func TestALateAnswerOfTheOldMasterIsDropped(t *testing.T) {
	l, salt := start(t, false)
	l.Connected()
	<-salt.asked
	l.Disconnected(errors.New("the master is being upgraded"))
	l.Connected()
	salt.answers <- "3007.8"

	<-salt.asked
	if l.Config.ReleaseConfirmed() {
		t.Error("the old master's answer counts for the new one")
	}
	salt.answers <- "3008.7"
	wantRelease(t, l, "3008.7")

	l.Disconnected(errors.New("the master is down"))
	wantRelease(t, l, "3008.7")
	if l.Config.ReleaseConfirmed() {
		t.Error("the release of a master that is down is confirmed")
	}
}

func TestABrokenStreamOfSaltAPIHoldsUpNobody(t *testing.T) {
	l, salt := start(t, true)
	l.Connected()
	<-salt.asked
	l.Disconnected(errors.New("an event had bytes"))
	l.Connected()
	salt.answers <- "3007.8"

	<-salt.asked
	l.Disconnected(errors.New("another had bytes"))
	if detail, err := l.Check(t.Context()); detail != "Salt 3007.8" {
		t.Errorf("while the master is asked again, the check gives %q, %v", detail, err)
	}
	l.Connected()
	salt.answers <- "3008.7"
	<-salt.asked
	wantRelease(t, l, "3008.7")
	salt.answers <- "3008.7"
}
