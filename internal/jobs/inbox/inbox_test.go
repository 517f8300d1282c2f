package inbox_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// transcript is a receiver that says what it is handed. The inbox waits until the test has read that.
type transcript chan string

func (c transcript) Receive(e link.Event, _ inbox.Storage) { c <- e.Tag }
func (c transcript) Tick(time.Time)                        { c <- "tick" }
func (c transcript) Overflowed()                           { c <- "overflow" }
func (transcript) Knows(string) bool                       { return true }

// rest gives all that the inbox has to hand on just now.
func (c transcript) rest() (all []string) {
	for {
		synctest.Wait()
		select {
		case next := <-c:
			all = append(all, next)
		default:
			return all
		}
	}
}

func runInbox(t *testing.T) (*inbox.Inbox, transcript) {
	m, err := config.Parse("job_cache: False")
	if err != nil {
		t.Fatal(err)
	}
	in, heard := inbox.New(config.NewSource(m), slog.New(slog.DiscardHandler)), make(transcript)
	go in.Run(t.Context(), heard)
	return in, heard
}

// The reader takes longer than the bus may wait for a whole inbox, and less for each event.
func TestASlowReaderMissesNothingOfABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 4 * inbox.MaxBytes >> 20
		in, heard := runInbox(t)
		data := value.NewMap("return", strings.Repeat("x", 1<<20))
		go func() {
			for n := range burst {
				in.Event(link.Event{Tag: fmt.Sprint("salt/wheel/", n), Data: data})
			}
		}()
		for taken := range burst {
			tag := <-heard
			if in.Len() > inbox.MaxBytes>>20 || tag != fmt.Sprint("salt/wheel/", taken) {
				t.Fatalf("event %d is %s, with %d waiting", taken, tag, in.Len())
			}
			time.Sleep(300 * time.Millisecond)
		}
	})
}

func TestOnlyEventsAboutJobsAreHandedOn(t *testing.T) {
	const jid = "20270102030405000001"
	for tag, want := range map[string]bool{
		"salt/job/" + jid + "/new":      true,
		"salt/job/" + jid + "/ret/web1": true,
		"salt/run/" + jid + "/ret":      true,
		"salt/wheel/" + jid + "/ret":    true,
		"salt/job/" + jid + "/publish":  false,
		"salt/auth":                     false,
	} {
		synctest.Test(t, func(t *testing.T) {
			in, heard := runInbox(t)
			in.Event(link.Event{Tag: tag})
			if got := heard.rest(); slices.Contains(got, tag) != want {
				t.Errorf("after %s the receiver got %q", tag, got)
			}
		})
	}
}

func TestATickWaitsBehindTheEventsBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, heard := runInbox(t)
		in.Event(link.Event{Tag: "salt/run/1"})
		in.Event(link.Event{Tag: "salt/run/2"})
		in.Drained(time.Now())
		in.Event(link.Event{Tag: "salt/run/3"})
		if got := heard.rest(); !slices.Equal(got, []string{"salt/run/1", "salt/run/2", "tick", "salt/run/3"}) {
			t.Errorf("the receiver got %q", got)
		}
	})
}

func TestTicksResumeAWhileAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, heard := runInbox(t)
		in.Drained(time.Now())
		heard.rest()
		time.Sleep(12 * time.Second)
		resumed := time.Now()
		for in.Drained(time.Now()); len(heard.rest()) == 0; in.Drained(time.Now()) {
			time.Sleep(100 * time.Millisecond)
		}
		if waited := time.Since(resumed); waited != 2*time.Second {
			t.Errorf("the first tick came after %v", waited)
		}
	})
}
