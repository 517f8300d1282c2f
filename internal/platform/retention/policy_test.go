package retention

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

// operator starts saltgate on one database, again and again.
type operator struct {
	*testing.T
	db        *store.DB
	records   Span
	log       strings.Builder
	shortened []string
}

func (o *operator) start(given *time.Duration) *Policy {
	o.Helper()
	testkit.Check(o, Migrate(o.Context(), o.db))
	p, err := OpenPolicy(o.Context(), Options{
		DB: o.db, Log: slog.New(slog.NewTextHandler(&o.log, nil)), Setting: "job_retention", Given: given,
		KeptByDefault: 24 * time.Hour,
		Records:       func(context.Context) (Span, error) { return o.records, nil },
		Shortened: func(_ context.Context, from, to Rule) {
			o.shortened = append(o.shortened, from.String()+" to "+to.String())
		},
	})
	testkit.Check(o, err)
	return p
}

func (o *operator) want(p *Policy, inForce string, shortened ...string) Rule {
	o.Helper()
	rule, err := p.Rule(o.Context())
	testkit.Check(o, err)
	logged := strings.Count(o.log.String(), "is shortened")
	if rule.String() != inForce || !slices.Equal(o.shortened, shortened) || logged != len(shortened) {
		o.Errorf("%v is in force after %q, want %s after %q. The log:\n%s", rule, o.shortened, inForce, shortened, &o.log)
	}
	return rule
}

func TestOnlyAShorterSettingShortensARetention(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		o := &operator{T: t, db: db}
		o.want(o.start(nil), "0s")
		o.want(o.start(new(9600*time.Hour)), "9600h0m0s")
		o.want(o.start(nil), "9600h0m0s")
		o.want(o.start(new(9600*time.Hour)), "9600h0m0s")
		o.want(o.start(new(time.Duration(0))), "0s", "9600h0m0s to 0s")
		o.want(o.start(nil), "0s", "9600h0m0s to 0s")
	})
}

func TestAnUpgradeWithoutTheSettingKeepsWhatMayHaveBeenRetained(t *testing.T) {
	now := time.Now()
	tomorrow, nextYear := now.Add(24*time.Hour), now.AddDate(1, 0, 0)
	for name, c := range map[string]struct {
		span       time.Duration
		keepsLater bool
	}{
		"as the default leaves": {25 * time.Hour, false},
		"more than that":        {72 * time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db *store.DB) {
				o := &operator{T: t, db: db, records: Span{Oldest: now.Add(-c.span), Newest: now}}
				o.start(nil)
				rule := o.want(o.start(nil), "unknown")
				if !rule.Keeps(now, nextYear) || rule.Keeps(tomorrow, nextYear) != c.keepsLater {
					t.Errorf("the records from before %v stay", rule.UnknownBefore)
				}
				if strings.Count(o.log.String(), "until you give this setting") != 2 {
					t.Errorf("each start must warn:\n%s", &o.log)
				}
				o.want(o.start(new(time.Hour)), "1h0m0s", "unknown to 1h0m0s")
			})
		})
	}
}
