package normalize

import (
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Master stands where a minion's id would, in the one return of a runner or wheel job.
const Master = "(master)"

// Record is what one source knows of a job: an event, or a job cache. It holds no secret.
type Record struct {
	Load    Load
	Returns []Return
	// EndedAt is the time of the latest return, where a job cache keeps that apart from the returns.
	EndedAt time.Time
	// Lossy says that the source drops some returns, so a minion without one may have answered.
	Lossy bool
	// Batch is set if the source is the state of a batch.
	Batch *BatchProgress
	// Syndic is set if the source is that syndic's list of the minions below it.
	Syndic string
}

// Load says what a job was. A zero field is unknown.
type Load struct {
	JID string
	// Kind is empty when the source only adds Minions to a job, as a syndic does.
	Kind api.JobKind
	// Fun has no "runner." or "wheel." in front.
	Fun []string
	// Multi says that Fun was sent as a list, and so Arg has a list for each function.
	Multi bool
	// Arg is in Salt's form, with the keyword arguments as its last item. See Arguments.
	Arg []any
	// Masked says that a secret was cut from Arg, so the job cannot be sent again.
	Masked bool
	// Tgt is a string or a list. Runner and wheel jobs have none.
	Tgt      any
	TgtType  string
	Metadata *value.Map
	// User is the name that the master records. Salt does not say whose name it is: an eauth's, or a local account's.
	User string
	// Owner is the principal for whom saltgate sent the job. No event or job cache tells it.
	// A job that was stored before saltgate knew principals has its user's bare name here.
	Owner string
	// Origin is what the load's own fields tell of the job's source. See Source.
	Origin api.JobSource
	// NoCache says that the sender told the master not to keep the results.
	NoCache bool
	// Minions are those that should answer, sorted. Missing are listed ids that have no key.
	Minions, Missing []string
	// MinionsSuffice says that the job is judged by Minions even if its target is lost. That is for a job cache which
	// loses the target of every job that was answered, and would otherwise give no job a verdict.
	MinionsSuffice bool
	// BatchTotal counts the minions in all the waves of a job that salt -b runs. It is 0 for any other job.
	BatchTotal int
	// Schedule names the entry of a schedule that ran the job.
	Schedule string
	// Published says that the master wrote this load. Otherwise it was rebuilt from a minion's return.
	Published bool
	// Uncached marks a jid that no job cache stores: the one that a wheel call's caller is given,
	// and that of a job of the master's schedule.
	Uncached bool
	// MasterID and AnnouncedAt complete the envelope that Salt stores for a runner or wheel job.
	MasterID    string
	AnnouncedAt time.Time
}

// Return is one answer to a job.
type Return struct {
	Minion string
	Value  any
	// Retcode and Success are an integer and a bool, maps or lists of those with several functions, or nil.
	Retcode, Success any
	// Out names the outputter that the function asks for.
	Out string
	At  time.Time
	// Lost says that the minion answered, and that the answer cannot be read.
	Lost bool
	// Unconfirmed says that only an event shows the answer, and that any minion could have fired that.
	Unconfirmed bool
}

// Merge completes a load with what another source knows of the same job. What is known stays,
// except that the master's word replaces a minion's, and a batch's target that of one of its waves.
func (l Load) Merge(other Load) Load {
	if other.Published && !l.Published {
		l, other = other, l
	}
	if l.Fun == nil {
		l.Fun, l.Multi = other.Fun, other.Multi
	}
	if l.Arg == nil {
		l.Arg, l.Masked = other.Arg, other.Masked
	}
	if l.Tgt == nil || other.BatchTotal > 0 && l.BatchTotal == 0 {
		l.Tgt, l.TgtType = other.Tgt, other.TgtType
	}
	if l.AnnouncedAt.IsZero() {
		l.AnnouncedAt = other.AnnouncedAt
	}
	fill(&l.JID, other.JID)
	fill(&l.Kind, other.Kind)
	fill(&l.User, other.User)
	fill(&l.Owner, other.Owner)
	fill(&l.Origin, other.Origin)
	fill(&l.NoCache, other.NoCache)
	fill(&l.Metadata, other.Metadata)
	fill(&l.BatchTotal, other.BatchTotal)
	fill(&l.Schedule, other.Schedule)
	fill(&l.MasterID, other.MasterID)
	fill(&l.Uncached, other.Uncached)
	fill(&l.MinionsSuffice, other.MinionsSuffice)
	l.Minions = union(l.Minions, other.Minions)
	l.Missing = without(union(l.Missing, other.Missing), l.Minions)
	return l
}

// KnowsTargeted reports whether Minions and Missing are all that the job was meant for. A store that kept Minions and
// lost the target cannot say so: only the target tells of a listed id that had no key.
func (l Load) KnowsTargeted() bool {
	return l.Minions != nil && (l.Kind != api.KindLocal || l.Tgt != nil || l.MinionsSuffice)
}

// Keyless reports whether an id is listed in the target, and has no accepted key.
func (l Load) Keyless(id string) bool {
	_, found := slices.BinarySearch(l.Missing, id)
	return found
}

// Silence is the status of an expected minion that has no return, once the job is over.
func (r Record) Silence() api.ReturnStatus {
	if r.Lossy {
		return api.ReturnUnknown
	}
	return api.ReturnNoResponse
}

// Counts judges every minion of a job that is over.
func (r Record) Counts() api.JobCounts {
	var counts api.JobCounts
	tally := map[api.ReturnStatus]*int{
		api.ReturnSucceeded: &counts.Succeeded, api.ReturnFailed: &counts.Failed,
		api.ReturnNoResponse: &counts.NoResponse, api.ReturnUnknown: &counts.Unknown,
	}
	for _, ret := range r.Returns {
		*tally[Judge(r.Load, ret).Status]++
	}
	answered := r.answered()
	silent := len(without(r.Load.Minions, answered))
	keyless := len(without(r.Load.Missing, answered))
	*tally[r.Silence()] += silent
	counts.NoResponse += keyless
	if r.Load.KnowsTargeted() {
		counts.Expected = new(len(answered) + silent + keyless)
	}
	return counts
}

// answered lists the minions that have a return, sorted.
func (r Record) answered() []string {
	ids := make([]string, len(r.Returns))
	for i, ret := range r.Returns {
		ids[i] = ret.Minion
	}
	slices.Sort(ids)
	return ids
}

// JobStatus is the verdict on a job with these counts.
func JobStatus(c api.JobCounts) api.JobStatus {
	switch {
	case c.Pending > 0:
		return api.JobRunning
	case c.Failed > 0:
		return api.JobFailed
	case c.Killed > 0:
		return api.JobKilled
	case c.NoResponse > 0:
		return api.JobIncomplete
	case c.Unknown > 0 || c.Expected == nil || c.Succeeded == 0:
		return api.JobUnknown
	default:
		return api.JobSucceeded
	}
}

func fill[T comparable](field *T, fallback T) {
	var zero T
	if *field == zero {
		*field = fallback
	}
}

// union gives the ids of both lists, sorted. It is nil only if both are.
func union(a, b []string) []string {
	if a == nil && b == nil {
		return nil
	}
	ids := append(append(make([]string, 0, len(a)+len(b)), a...), b...)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// without gives the ids that a sorted list lacks.
func without(ids, sorted []string) []string {
	var rest []string
	for _, id := range ids {
		if _, found := slices.BinarySearch(sorted, id); !found {
			rest = append(rest, id)
		}
	}
	return rest
}
