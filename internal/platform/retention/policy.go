package retention

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	// confirmEvery is how often a replica confirms that the stored retention is the one in its settings.
	confirmEvery = time.Minute
	// quietRounds is for how many of those a replica must see no confirmation before it stores a shorter retention.
	quietRounds = 5
)

// Options describe the retention of one kind of record.
type Options struct {
	DB  *store.DB
	Log *slog.Logger
	// Setting is the key by which the operator gives it, and Given is its value, or nil.
	Setting string
	Given   *time.Duration
	// Default is in force until one is given. KeptByDefault is how long a record then lives, if that is longer.
	Default, KeptByDefault time.Duration
	// Records tells which records there are. It is called only if no retention is stored.
	Records func(context.Context) (Span, error)
	// Shortened is called when a retention has been replaced by a shorter one, or by one that may be.
	Shortened func(ctx context.Context, from, to Rule)
}

// Policy is the stored retention of one kind of record. A start without the setting leaves it as it is.
// A longer one is stored at once. So is a shorter one, except on replicas: there it waits until none has the longer.
type Policy struct {
	o Options
	// quiet counts the rounds in which the stored confirmations have stayed at seen.
	quiet int
	seen  *int64
}

// stored is a row of the table.
type stored struct {
	Rule
	confirmations int64
}

// OpenPolicy brings the stored retention in line with the settings. Replicas also need Run.
func OpenPolicy(ctx context.Context, o Options) (*Policy, error) {
	o.DB, o.Log = o.DB.Lane("retention"), o.Log.With("setting", o.Setting)
	p := &Policy{o: o}
	rule, err := p.Rule(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		rule, err = p.create(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case o.Given != nil:
		return p, p.settle(ctx)
	case !rule.UnknownBefore.IsZero():
		o.Log.Warn("an earlier version did not store its retention, so records stay until you give this setting once",
			"recorded_before", rule.UnknownBefore)
	case rule.For != o.Default:
		o.Log.Info("the stored retention stays in force, as the setting is not given", "retention", rule.For)
	}
	return p, nil
}

// Rule gives the retention that is in force now. Another replica may change it at any time.
func (p *Policy) Rule(ctx context.Context) (Rule, error) {
	row, err := p.read(ctx, p.o.DB)
	return row.Rule, err
}

func (p *Policy) read(ctx context.Context, q store.Querier) (stored, error) {
	return store.One(ctx, q, func(row store.Scanner) (s stored, err error) {
		var unknownBefore int64
		err = row.Scan(&s.For, &unknownBefore, &s.confirmations)
		if unknownBefore != 0 {
			s.UnknownBefore = time.Unix(unknownBefore, 0).UTC()
		}
		return s, err
	}, `SELECT nanoseconds, unknown_before, confirmations FROM retentions WHERE setting = $1`, p.o.Setting)
}

// create stores the first retention, and gives the one that is then in force, which may be another replica's.
func (p *Policy) create(ctx context.Context) (Rule, error) {
	first := Rule{For: p.o.Default}
	if p.o.Given != nil {
		first.For = *p.o.Given
	} else {
		records, err := p.o.Records(ctx)
		if err != nil {
			return Rule{}, err
		}
		first.UnknownBefore = records.unknownBefore(max(p.o.Default, p.o.KeptByDefault), time.Now())
	}
	_, err := p.o.DB.ExecDurably(ctx, `INSERT INTO retentions VALUES ($1, $2, $3, 0) ON CONFLICT DO NOTHING`,
		p.o.Setting, int64(first.For), max(first.UnknownBefore.Unix(), 0))
	if err != nil {
		return Rule{}, err
	}
	return p.Rule(ctx)
}

// Run goes on confirming a replica's setting, or waiting for its turn, until ctx ends.
func (p *Policy) Run(ctx context.Context) {
	if p.o.Given == nil || !p.o.DB.Shared() {
		return
	}
	tick := time.Tick(confirmEvery)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if err := p.settle(ctx); err != nil && ctx.Err() == nil {
			p.quiet = 0 // The other replicas may be unable to confirm theirs, too.
			p.o.Log.Warn("the retention was not confirmed", "error", err)
		}
	}
}

// settle stores the given retention, unless it must wait.
func (p *Policy) settle(ctx context.Context) error {
	given := Rule{For: *p.o.Given}
	old, err := p.read(ctx, p.o.DB)
	if err != nil {
		return err
	}
	if given.For < old.For && p.mustWait(old) {
		return nil
	}
	changed, err := p.o.DB.ExecDurably(ctx, `
		UPDATE retentions SET nanoseconds = $2, unknown_before = 0, confirmations = confirmations + 1
		WHERE setting = $1 AND (nanoseconds <= $2 OR confirmations = $3)`,
		p.o.Setting, int64(given.For), old.confirmations)
	switch {
	case err != nil || changed == 0: // Another replica has just confirmed a longer one.
		return err
	case given.For < old.For || !old.UnknownBefore.IsZero():
		p.o.Log.Warn("the retention is shortened, and older records will be removed", "from", old.Rule, "to", given)
		p.o.Shortened(ctx, old.Rule, given)
	case given.For > old.For:
		p.o.Log.Info("the retention is lengthened", "from", old.Rule, "to", given)
	}
	return nil
}

// mustWait reports whether a running replica may still have the stored retention, which is longer, in its settings.
func (p *Policy) mustWait(old stored) bool {
	if !p.o.DB.Shared() {
		return false
	}
	if p.seen == nil {
		p.o.Log.Warn("the stored retention is longer, and stays in force until no replica has it among its settings",
			"stored", old.Rule, "given", *p.o.Given)
	}
	if p.seen == nil || *p.seen != old.confirmations {
		p.seen, p.quiet = &old.confirmations, 0
		return true
	}
	p.quiet++
	return p.quiet < quietRounds
}
