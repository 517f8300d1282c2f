package audit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/link"
)

func open(t testing.TB, db *store.DB) *Trail {
	t.Helper()
	trail, err := Open(t.Context(), db, slog.New(slog.DiscardHandler))
	testkit.Check(t, err)
	return trail
}

func onBoth(t *testing.T, test func(*testing.T, *Trail)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, open(t, db)) })
}

// records reads the trail in small pages.
func records(t *testing.T, trail *Trail, f Filter) (all []api.AuditRecord) {
	t.Helper()
	for cursor := new(""); cursor != nil; {
		list, err := trail.page(t.Context(), f, *cursor, 7)
		testkit.Check(t, err)
		all, cursor = append(all, list.Items...), list.NextCursor
	}
	return all
}

func subjects(records []api.AuditRecord) (subjects []string) {
	for _, r := range records {
		subjects = append(subjects, *r.Subject)
	}
	return subjects
}

func TestAStrangersFailuresAreBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, trail *Trail) {
		trail.anonymous = rate.NewLimiter(0, 1)
		for _, code := range []api.Code{api.Unauthenticated, api.InvalidRequest, api.MasterUnavailable} {
			trail.Record(t.Context(), Entry{Action: api.AuditLogin, Err: code.Errorf("no")})
		}
		trail.Record(t.Context(), Entry{Action: api.AuditLogin, User: "ann"})
		if got := records(t, trail, Filter{}); len(got) != 2 {
			t.Errorf("there are %d records, want the first failure and the login", len(got))
		}
	})
}

func TestLongNamesAndMinionsAreFoundExactly(t *testing.T) {
	long := ""
	for len(long) < 6000 {
		long += rand.Text() // It does not compress.
	}
	onBoth(t, func(t *testing.T, trail *Trail) {
		trail.Record(t.Context(), Entry{User: long + "a", Subject: "a", Minions: []string{"web1", "db\x00"}})
		trail.Record(t.Context(), Entry{User: long + "b", Subject: "b", Minions: []string{"WEB1", "web10"}})
		for _, f := range []Filter{{User: long + "a"}, {Minion: "web1"}, {Minion: "db\x00"}} {
			if got := subjects(records(t, trail, f)); !slices.Equal(got, []string{"a"}) {
				t.Errorf("the filter %.60v finds %q", f, got)
			}
		}
	})
}

func TestRecordsKeepTheirTimeAndOrderWhenTheClockSteps(t *testing.T) {
	onBoth(t, func(t *testing.T, trail *Trail) {
		noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
		for i, hours := range []time.Duration{0, 24, 1, 1, 2} {
			trail.now = func() time.Time { return noon.Add(hours * time.Hour) }
			trail.Record(t.Context(), Entry{Subject: fmt.Sprint(i)})
		}
		all := records(t, trail, Filter{})
		if !slices.Equal(subjects(all), []string{"4", "3", "2", "1", "0"}) || !all[0].Time.Equal(noon.Add(2*time.Hour)) {
			t.Errorf("the records are %q, the last from %v", subjects(all), all[0].Time)
		}
		secondHour := Filter{Since: noon.Add(time.Hour), Until: noon.Add(2 * time.Hour)}
		if got := subjects(records(t, trail, secondHour)); !slices.Equal(got, []string{"3", "2"}) {
			t.Errorf("the second hour has %q", got)
		}
	})
}

func TestRecordsAgeByTheRetentionDateWhateverTheClockDid(t *testing.T) {
	onBoth(t, func(t *testing.T, trail *Trail) {
		const year = 365 * 24 * time.Hour
		noon := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
		setClock := func(off time.Duration) { trail.now = func() time.Time { return noon.Add(off) } }
		record := func(subject string, off time.Duration) {
			setClock(off)
			trail.Record(t.Context(), Entry{Subject: subject})
		}
		wantLeft := func(retentionNow time.Duration, want ...string) {
			t.Helper()
			testkit.Check(t, trail.sweep(t.Context(), retention.Rule{For: time.Hour}, noon.Add(retentionNow)))
			if got := subjects(records(t, trail, Filter{})); !slices.Equal(got, want) {
				t.Errorf("the trail has %q, want %q", got, want)
			}
		}
		record("old", -2*time.Hour)
		record("young", 0)
		record("behind", -year)
		record("ahead", year)
		wantLeft(time.Minute, "ahead", "behind", "young")
		record("put right", 2*time.Minute)
		setClock(2 * time.Hour)
		wantLeft(2*time.Hour, "ahead")
	})
}

// publisher is a link that only publishes.
type publisher struct {
	link.Link
	publish func()
}

func (p publisher) Publish(context.Context, link.Identity, link.Publication) (link.Ack, error) {
	p.publish()
	return link.Ack{JID: "1", Minions: []string{"web1"}}, nil
}

func TestAJobIsRecordedBeforeItIsSentOrElseNotSent(t *testing.T) {
	onBoth(t, func(t *testing.T, trail *Trail) {
		ctx, sent := t.Context(), 0
		rename := func(from, to string) {
			_, err := trail.db.Exec(ctx, `ALTER TABLE `+from+` RENAME TO `+to)
			testkit.Check(t, err)
		}
		master := trail.Watch(publisher{publish: func() {
			sent++
			got := records(t, trail, Filter{})
			if len(got) != 1 || got[0].Outcome != api.AuditUnknown || *got[0].Subject != "test.ping" {
				t.Errorf("as the job is sent the trail has %+v", got)
			}
			rename("audit", "away")
		}})
		ann, ping := link.Identity{User: "ann", Token: "t"}, link.Publication{Fun: "test.ping", Tgt: "*"}
		_, first := master.Publish(ctx, ann, ping)
		_, second := master.Publish(ctx, ann, ping)
		if first != nil || second == nil || sent != 1 {
			t.Errorf("%d jobs were sent, with the errors %v", sent, errors.Join(first, second))
		}
		trail.Record(ctx, Entry{Action: api.AuditLogout, User: "ann", Subject: "late"})
		rename("away", "audit")
		left := trail.flushPending(ctx)
		got := records(t, trail, Filter{Outcome: string(api.AuditAccepted)})
		if left != 0 || !slices.Equal(subjects(got), []string{"late", "test.ping"}) || *got[1].JID != "1" {
			t.Errorf("%d records are left, and the trail has %+v", left, got)
		}
	})
}

func TestARecordWhoseCommitWasNotAcknowledgedIsNotDoubled(t *testing.T) {
	onBoth(t, func(t *testing.T, trail *Trail) {
		r := trail.newRow(t.Context(), Entry{})
		testkit.Check(t, trail.writer.save(t.Context(), r))
		r.stored = false
		testkit.Check(t, trail.writer.save(t.Context(), r))
		if got := records(t, trail, Filter{}); len(got) != 1 {
			t.Errorf("there are %d records", len(got))
		}
	})
}

func BenchmarkAJobsRecord(b *testing.B) {
	master := open(b, storetest.Open(b, store.SQLite)).Watch(publisher{publish: func() {}})
	b.SetParallelism(8)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			ann := link.Identity{User: "ann", Token: "t"}
			if _, err := master.Publish(b.Context(), ann, link.Publication{Fun: "test.ping", Tgt: "*"}); err != nil {
				b.Error(err)
			}
		}
	})
}
