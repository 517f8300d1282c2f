package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// askByIDAfter is how long the target's ping has before those that have not answered it are pinged by their ids.
const askByIDAfter = time.Second

// awaitPing waits for the target's ping to end. It gives the ids that were up all the while and did not answer it.
//
// The master's guess at a target can take in minions that do not match, and those ignore the ping as a minion that is
// down does. Only a ping by id, which they do answer, tells the two apart.
func (s *Service) awaitPing(
	ctx context.Context, caller *auth.Caller, id string, ping *jobs.Run,
) (up []string, err error) {
	briefly, cancel := context.WithTimeout(ctx, askByIDAfter)
	defer cancel()
	if _, err := ping.Wait(briefly); err == nil {
		return nil, nil
	}
	var byID *jobs.Run
	if pending := s.withStatus(ctx, ping.JID, api.ReturnPending); len(pending) > 0 {
		list := target.Spec{Tgt: value.FromStrings(pending), Type: target.List}
		byID, err = s.Jobs.Start(ctx, caller, markAsPart(id, jobs.Request{Fun: "test.ping", Target: list}))
		if err != nil {
			s.Log.Warn("minions that do not match a rollout's target will count as silent", "id", id, "error", err)
		} else {
			defer byID.Close()
		}
	}
	if _, err := ping.Wait(ctx); err != nil {
		return nil, errPingLost
	}
	if byID == nil {
		return nil, nil
	}
	return s.withStatus(ctx, byID.JID, api.ReturnSucceeded), nil
}

// withStatus gives the minions that have a status in a job just now. If that cannot be told, it gives none.
func (s *Service) withStatus(ctx context.Context, jid string, wanted api.ReturnStatus) (ids []string) {
	run, err := s.Jobs.Follow(ctx, jid)
	if err != nil {
		return nil
	}
	defer run.Close()
	for id, status := range run.Statuses() {
		if status == wanted {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// silent counts the minions that were left out because they gave no answer.
func (who *roster) silent() int {
	excused := slices.Sorted(slices.Values(who.notSilent))
	count := 0
	for _, id := range who.LeftOut {
		if _, found := slices.BinarySearch(excused, id); !found {
			count++
		}
	}
	return count
}
