package rollout

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// roster is who takes part in a rollout, in order, and who was left out. It never changes once it is stored.
type roster struct {
	Minions []string `json:"minions"`
	LeftOut []string `json:"left_out"`

	resources *jobs.Resources
	// notSilent are the ids that may be left out for another reason: they have no key, or do not match the target.
	notSilent []string
}

var errPingLost = api.MasterUnavailable.Errorf("the master went away while the rollout's minions were being found; " +
	"no wave was sent")

// findMinions pings the target, as Salt's own batch does. Waves go to lists of ids, which no minion checks against the
// target. So each resource must confirm by answering, and so must each minion where the master guesses from its cache.
func (s *Service) findMinions(
	ctx context.Context, caller *auth.Caller, id string, job jobs.Request, t *target.Target,
) (roster, error) {
	request := markAsPart(id, jobs.Request{Fun: "test.ping", Target: job.Target, Timeout: job.Timeout})
	ping, err := s.Jobs.Start(ctx, caller, request)
	switch {
	case errors.Is(err, api.Forbidden):
		return roster{}, api.Forbidden.Errorf("a rollout finds its minions with test.ping, " +
			"which the master denied on this target")
	case errors.Is(err, api.OutcomeUnknown):
		return roster{}, errPingLost
	case err != nil:
		return roster{}, err
	}
	defer ping.Close()
	var who roster
	who.resources, err = s.Jobs.Resources(ctx)
	if err != nil {
		return who, err
	}
	// ManagingMinion is among them because an older minion does not know M@.
	guessed := t.Uses(target.Grain, target.GrainPCRE, target.Pillar, target.PillarPCRE, target.PillarExact,
		target.IPCIDR, target.Range, target.ManagingMinion)
	hasSyndics := s.Config.Current().HasSyndics()
	if !hasSyndics { // A syndic's minions have no key here either.
		who.notSilent = slices.Clone(ping.Missing)
	}
	mustAnswer := func(string) bool { return true }
	if !guessed && !hasSyndics {
		mustAnswer = who.resources.Has
		if err := who.addByID(ping, t); err != nil {
			return who, err
		}
	}
	if guessed || hasSyndics || slices.ContainsFunc(ping.Minions, mustAnswer) {
		up, err := s.awaitPing(ctx, caller, id, ping)
		if err != nil {
			return who, err
		}
		who.notSilent = append(who.notSilent, up...)
		who.addByAnswer(ping, mustAnswer)
		for _, syndic := range ping.Job().SilentSyndics { // It stands for the minions below it, which nobody can list.
			if !slices.Contains(who.LeftOut, syndic) && !slices.Contains(who.Minions, syndic) {
				who.LeftOut = append(who.LeftOut, syndic)
			}
		}
	}
	who.dropBystanders(job.Fun, t)
	slices.Sort(who.Minions)
	slices.Sort(who.LeftOut)
	switch {
	case len(who.Minions) > 0:
		return who, s.Jobs.CheckList(ctx, t.Publish, who.Minions)
	case len(who.LeftOut) > len(ping.Missing):
		return who, api.NoMatch.Errorf("no minion confirmed that it matches the target; "+
			"job %s names those that were asked", ping.JID)
	default:
		return who, api.NoMatch.Errorf("no minion matches the target %.200q", t.Normal.Tgt)
	}
}

// addByID decides for each expected minion as the minion itself would. Without its data cache
// the master expects every minion to answer a compound target, even one on ids alone.
func (who *roster) addByID(ping *jobs.Run, t *target.Target) error {
	who.LeftOut = slices.Clone(ping.Missing)
	for _, id := range ping.Minions {
		match, err := t.Accepts(target.Minion{ID: id})
		if err != nil {
			return err
		}
		if match == target.Yes && !who.resources.Has(id) {
			who.Minions = append(who.Minions, id)
		}
	}
	return nil
}

// addByAnswer decides by a ping that has ended, for the ids that are chosen.
func (who *roster) addByAnswer(ping *jobs.Run, chosen func(id string) bool) {
	statuses := ping.Statuses()
	maps.DeleteFunc(statuses, func(id string, _ api.ReturnStatus) bool { return !chosen(id) })
	for id, status := range statuses {
		if status == api.ReturnSucceeded {
			who.Minions = append(who.Minions, id)
		} else {
			who.LeftOut = append(who.LeftOut, id)
		}
	}
}

// dropBystanders removes the resources that answered the ping, but that the rollout's function would not reach.
func (who *roster) dropBystanders(fun any, t *target.Target) {
	load := normalize.ParseLoad("", value.NewMap("fun", fun, "tgt", t.Publish.Tgt, "tgt_type", t.Publish.Type))
	bystanders := load.Bystanders(slices.Concat(who.Minions, who.LeftOut), who.resources.Has)
	slices.Sort(bystanders)
	isBystander := func(id string) bool {
		_, found := slices.BinarySearch(bystanders, id)
		return found
	}
	who.Minions = slices.DeleteFunc(who.Minions, isBystander)
	who.LeftOut = slices.DeleteFunc(who.LeftOut, isBystander)
}

// arrange moves the resources to the end if they must not share a wave with their minion, whose own return Salt would
// then drop. It gives the number of those that it has moved.
func (who *roster) arrange(fun any) int {
	if !normalize.RunsResourcesInline(fun) {
		return 0
	}
	var minions, resources []string
	for _, id := range who.Minions {
		if who.resources.Has(id) {
			resources = append(resources, id)
		} else {
			minions = append(minions, id)
		}
	}
	who.Minions = slices.Concat(minions, resources)
	return len(resources)
}
