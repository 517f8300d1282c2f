package server

import (
	"context"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/retention"
)

const defaultAuditRetention = 400 * 24 * time.Hour

// openClock opens the clock by which every service judges the age of its records before it removes them.
func (g *Gateway) openClock(ctx context.Context) error {
	records, err := g.trail.Span(ctx)
	if err != nil {
		return err
	}
	g.clock, err = retention.Open(ctx, g.db, records.Newest, g.log)
	if err != nil {
		return err
	}
	g.tasks = append(g.tasks, g.clock.Run)
	return nil
}

func (g *Gateway) openAuditRetention(ctx context.Context) (*retention.Policy, error) {
	given := g.settings.AuditRetention
	if given != nil && *given < 0 {
		return nil, errors.New("--audit-retention cannot be negative")
	}
	if given != nil && *given == 0 {
		given = nil // A trail that keeps nothing is never meant.
	}
	return g.openRetention(ctx, retention.Options{
		Setting: "audit_retention", Given: given, Default: defaultAuditRetention, Records: g.trail.Span,
	})
}

func (g *Gateway) openJobRetention(ctx context.Context) (*retention.Policy, error) {
	given := g.settings.JobRetention
	if given != nil && *given < 0 {
		return nil, errors.New("--job-retention cannot be negative")
	}
	return g.openRetention(ctx, retention.Options{
		Setting: "job_retention", Given: given, KeptByDefault: g.config.Current().KeepJobs,
		Records: func(ctx context.Context) (retention.Span, error) { return index.Span(ctx, g.db) },
	})
}

func (g *Gateway) openRetention(ctx context.Context, o retention.Options) (*retention.Policy, error) {
	o.DB, o.Log = g.db, g.log
	o.Shortened = func(ctx context.Context, from, to retention.Rule) {
		g.trail.Record(ctx, audit.Entry{
			Action: api.AuditRetentionShorten, Subject: o.Setting, Arg: []any{from.String(), to.String()},
		})
	}
	policy, err := retention.OpenPolicy(ctx, o)
	if err != nil {
		return nil, err
	}
	g.tasks = append(g.tasks, policy.Run)
	return policy, nil
}
