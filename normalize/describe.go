package normalize

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Job gives the part of a v1 job that its load decides: all but the status, the counts, the end and the parent.
func (l Load) Job() api.Job {
	arg, kwarg := l.Arguments()
	job := api.Job{
		JID: l.JID, Kind: l.Kind, Fun: api.Known(strings.Join(l.Fun, ",")),
		Arg: value.JSON(knownList(arg)), Kwarg: value.JSON(knownMap(kwarg)),
		TgtType: api.Known(l.TgtType), User: api.Known(l.User), Metadata: value.JSON(knownMap(l.Metadata)),
		Test: l.Test(), Missing: append([]string{}, l.Missing...), Housekeeping: l.Housekeeping(),
		Source: api.Known(l.Source()), Schedule: api.Known(l.Schedule), SilentSyndics: []string{},
	}
	switch tgt := l.Tgt.(type) {
	case string:
		job.Tgt = &tgt
	case []any:
		job.Tgt = new(joinItems(tgt, ","))
	}
	if started, ok := JIDTime(l.JID); ok {
		job.StartedAt = &started
	}
	return job
}

// Describe gives a return in v1's form, with its verdict and its states.
func Describe(load Load, ret Return) api.Return {
	verdict := Judge(load, ret)
	described := api.Return{
		Minion: ret.Minion, Status: verdict.Status, Retcode: verdict.Retcode, ReturnedAt: api.Known(ret.At),
		Value: value.FittedJSON(ret.Value), Truncated: verdict.Truncated, Error: verdict.Error,
		Unconfirmed: ret.Unconfirmed,
	}
	for _, c := range calls(load, ret) {
		run := c.states()
		described.States = slices.Grow(described.States, len(run))
		for _, s := range run {
			if s.status != "" {
				described.States = append(described.States, s.describe())
			}
		}
	}
	return described
}

// describe prefers a result's fields to the parts of its key, in which MongoDB replaces dots.
func (s stateResult) describe() api.State {
	parts := strings.Split(s.key, stateSeparator)
	last := len(parts) - 1
	return api.State{
		ID:   cmp.Or(joinLines(s.fields.Get("__id__")), parts[1]),
		Fun:  parts[0] + "." + parts[last],
		Name: cmp.Or(joinLines(s.fields.Get("name")), strings.Join(parts[2:last], stateSeparator)),
		SLS:  api.Known(s.fields.Text("__sls__")), Status: s.status, Comment: joinLines(s.fields.Get("comment")),
		Changes: value.JSON(firstOf(s.fields.Get("changes"), value.NewMap())), JID: api.Known(s.fields.Text("__jid__")),
		DurationMS: s.duration(),
	}
}

// duration gives a state's time in milliseconds, or nil.
func (s stateResult) duration() *float64 {
	duration, known := value.Number(s.fields.Get("duration"))
	if !known { // Old minions give it as text, such as "1.5 ms".
		parsed, err := strconv.ParseFloat(strings.TrimSuffix(s.fields.Text("duration"), " ms"), 64)
		duration, known = parsed, err == nil
	}
	if !known || math.IsNaN(duration) || math.IsInf(duration, 0) {
		return nil
	}
	return &duration
}

// StatesTook gives the time that a return's states took together, or 0 if it has none.
func StatesTook(load Load, ret Return) time.Duration {
	var milliseconds float64
	for _, c := range calls(load, ret) {
		for _, s := range c.states() {
			if took := s.duration(); took != nil {
				milliseconds += *took
			}
		}
	}
	const year = 365 * 24 * time.Hour // A minion can claim any number.
	return time.Duration(min(max(milliseconds, 0)*float64(time.Millisecond), float64(year)))
}
