package events

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/normalize"
)

const (
	// ackPatience is how long after a job's event the master's acknowledgement may name the job's owner.
	ackPatience = time.Second
	// secretLife is how long a secret result is given to a stream that resumes. The history has it for longer.
	secretLife = 10 * time.Minute
)

// clearance is how much of an event somebody may see.
type clearance int

const (
	hidden clearance = iota
	// masked lacks inline pillar and secret results.
	masked
	// ownLookup is for the owner of a job that shows other jobs. It lacks the inline pillar and secret results of those.
	ownLookup
	// whole lacks only the tokens, passwords and private keys that nobody has asked for.
	whole
)

func allowIf(allowed bool) clearance {
	if allowed {
		return whole
	}
	return hidden
}

// jobRule is the rule for a job's events, typed or raw.
func (s *Service) jobRule(n *notice, audience func() jobs.Audience) func(context.Context, *auth.Caller) clearance {
	return func(ctx context.Context, caller *auth.Caller) clearance {
		c := s.jobClearance(ctx, caller, n, audience)
		if c > masked && time.Since(n.head.Time) > secretLife && audience().Secrecy != normalize.NotSecret {
			return masked
		}
		return c
	}
}

func (s *Service) jobClearance(
	ctx context.Context, caller *auth.Caller, n *notice, audience func() jobs.Audience,
) clearance {
	rights := caller.Rights()
	if rights.Full() {
		return whole
	}
	job := audience()
	owns := caller.Owns(job.Owner) || job.Owner == "" && job.User == caller.Name && caller.Owns(s.awaitOwner(ctx, n))
	switch {
	case owns && job.ShowsOtherJobs:
		return ownLookup
	case owns:
		return whole
	case !rights.ReadsAllJobs() && !rights.HearsBus():
		return hidden
	case job.Secrecy == normalize.NotSecret || job.Internal:
		return masked
	}
	var minion string
	if n.head.Minion != nil {
		minion = *n.head.Minion
	}
	if readable := rights.ReadsSecrets(job.Secrecy); readable.All() || minion != "" && s.holds(ctx, readable, minion) {
		return whole
	}
	return masked
}

// awaitOwner gives the owner of an event's job, or "". A job's first events overtake the acknowledgement that names it.
func (s *Service) awaitOwner(ctx context.Context, n *notice) string {
	if n.head.JID == nil {
		return ""
	}
	// The event's time may be that of another replica's clock.
	deadline := time.Now().Add(min(ackPatience, ackPatience-time.Since(n.head.Time)))
	for pause := time.Millisecond; ; pause *= 2 {
		owner := s.o.Jobs.Audience(ctx, *n.head.JID).Owner
		left := time.Until(deadline)
		if owner != "" || left <= 0 || !cluster.Sleep(ctx, min(pause, left)) {
			return owner
		}
	}
}

// holds reports whether a minion is in a set. Without cached data, it passes only the rules that go by id.
func (s *Service) holds(ctx context.Context, set acl.Minions, id string) bool {
	if set.All() || set.None() {
		return set.All()
	}
	fleet, _ := s.o.Fleet(ctx)
	return set.HasID(id, fleet)
}
