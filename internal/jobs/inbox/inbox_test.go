package inbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const jid = "20270102030405000001"

func newInbox(t *testing.T) *inbox.Inbox {
	m, err := config.Parse("job_cache: False")
	if err != nil {
		t.Fatal(err)
	}
	return inbox.New(config.NewSource(m), slog.New(slog.DiscardHandler))
}

func anyJob(string) bool { return true }

// The reader takes longer than the bus may wait for a whole inbox, and less for each event.
func TestASlowReaderMissesNothingOfABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 4 * inbox.MaxBytes >> 20
		in, data := newInbox(t), value.NewMap("return", strings.Repeat("x", 1<<20))
		defer in.Sending()()
		go func() {
			for n := range burst {
				in.Event(link.Event{Tag: fmt.Sprint("salt/wheel/", n), Data: data})
			}
			in.Event(link.Event{Tag: "salt/run/last"})
		}()
		for taken := 0; taken <= burst && in.Await(t.Context()); {
			events, dropped := in.Take(anyJob)
			for e := range events {
				if dropped || in.Len() > inbox.MaxBytes>>20 || taken < burst && e.Tag != fmt.Sprint("salt/wheel/", taken) {
					t.Fatalf("event %d is %s, with %d waiting; dropped: %v", taken, e.Tag, in.Len(), dropped)
				}
				taken++
				time.Sleep(300 * time.Millisecond)
			}
		}
	})
}

func TestWhichEventsEndAwait(t *testing.T) {
	for _, c := range []struct {
		tag           string
		sending, ends bool
	}{
		{"salt/job/" + jid + "/new", false, true},
		{"salt/job/" + jid + "/new", true, false},
		{"salt/job/" + jid + "/ret/web1", true, true},
		{"salt/run/" + jid + "/ret", true, true},
		{"salt/wheel/" + jid + "/ret", false, true},
		{"salt/wheel/" + jid + "/ret", true, false},
		{"salt/job/" + jid + "/publish", false, false},
		{"salt/auth", false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			in := newInbox(t)
			if done := in.Sending(); !c.sending {
				done()
			}
			in.Event(link.Event{Tag: c.tag})
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			if ends := in.Await(ctx); ends != c.ends {
				t.Errorf("%s while sending is %v: %v", c.tag, c.sending, ends)
			}
		})
	}
}
