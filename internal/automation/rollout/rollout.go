// Package rollout runs a job in waves, each sent as the rollout's owner through the job service.
// A rollout is stored, so it outlives its request and a restart, and no wave is sent twice.
package rollout

import (
	"context"
	"crypto/cipher"
	"log/slog"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Options are what a Service needs. All are required, but Cluster is nil for one process.
type Options struct {
	DB      *store.DB
	Cluster *cluster.Cluster
	Secret  store.Secret
	Jobs    *jobs.Service
	Auth    *auth.Service
	Trail   *audit.Trail
	Config  *config.Source
	Log     *slog.Logger
	// RetentionNow gives the date up to which the age of a stopped rollout is counted.
	RetentionNow func() time.Time
}

// Service keeps and drives the rollouts.
type Service struct {
	Options
	cipher  cipher.AEAD
	changes changes
	now     func() time.Time
}

// Open opens the stored rollouts. They advance while Run runs, which among replicas is for the leader.
func Open(ctx context.Context, o Options) (*Service, error) {
	aead, err := o.Secret.Cipher("rollouts")
	if err != nil {
		return nil, err
	}
	if err := Migrate(ctx, o.DB); err != nil {
		return nil, err
	}
	return &Service{Options: o, cipher: aead, now: time.Now}, nil
}

// Cancel sends no further wave. One that is running goes on to its end.
func (s *Service) Cancel(ctx context.Context, caller *auth.Caller, id string) error {
	r, err := s.visible(ctx, caller, id)
	if err != nil {
		return err
	}
	if !caller.Owns(r.owner) && !caller.Rights().Local(link.Call{Fun: "saltutil.kill_job"}).All() {
		return api.Forbidden.Errorf("cancelling somebody else's rollout needs saltutil.kill_job on every minion")
	}
	return s.applyRequest(ctx, caller, id, api.AuditRolloutCancel, func(p *progress) error { return p.cancel(caller.Name) })
}

// Resume goes on with the minions that have not started, under the caller's present login.
func (s *Service) Resume(ctx context.Context, caller *auth.Caller, id string) error {
	r, err := s.visible(ctx, caller, id)
	if err != nil {
		return err
	}
	if !caller.Owns(r.owner) {
		return api.Forbidden.Errorf("only its owner, %s, can resume a rollout; start another on its not_started", r.user())
	}
	return s.applyRequest(ctx, caller, id, api.AuditRolloutResume, func(p *progress) error {
		return p.resume(caller.LoginID)
	})
}

// applyRequest makes a change that a caller asked for.
func (s *Service) applyRequest(
	ctx context.Context, caller *auth.Caller, id string, action api.AuditAction, change func(*progress) error,
) error {
	err := caller.MayWrite()
	if err == nil {
		err = s.update(ctx, id, true, change)
	}
	s.Trail.Record(ctx, audit.Entry{Action: action, Subject: id, Err: err})
	return err
}
