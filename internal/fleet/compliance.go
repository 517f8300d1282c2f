package fleet

import (
	"unique"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// An outcome is a highstate job and how it ended on a minion. Many minions have the same, so they share one copy.
type outcome struct {
	jid    string
	status api.Compliance
}

// A highstate is one run on one minion. The zero value is none.
type highstate struct {
	at     timestamp
	shared unique.Handle[outcome]
}

func newHighstate(at timestamp, o outcome) highstate {
	if at == 0 {
		return highstate{}
	}
	return highstate{at, unique.Make(o)}
}

func (h highstate) outcome() outcome {
	if h.at == 0 {
		return outcome{}
	}
	return h.shared.Value()
}

func (h highstate) describe() *api.Highstate {
	if h.at == 0 {
		return nil
	}
	return &api.Highstate{JID: h.outcome().jid, Time: h.at.time(), Status: h.outcome().status}
}

// highstates are the last of a minion's highstates that was applied, and the last that was a dry run.
type highstates struct{ apply, dryRun highstate }

// deciding gives the run that says how the minion stands: the later one, except that a dry run never clears a
// failure. It does not try what failed, so it finds only a change to make, or nothing.
func (h highstates) deciding() highstate {
	if h.dryRun.at > h.apply.at && h.apply.outcome().status != api.ComplianceFailed {
		return h.dryRun
	}
	return h.apply
}

// with merges what two sources know, in whichever order it was learned.
func (h highstates) with(other highstates) highstates {
	if other.apply.at.supersedes(h.apply.at) {
		h.apply = other.apply
		h.dryRun = h.dryRun.putBefore(other.apply.at)
	}
	if other.dryRun.at.supersedes(h.dryRun.at) {
		h.dryRun = other.dryRun
		h.apply = h.apply.putBefore(other.dryRun.at)
	}
	return h
}

// putBefore corrects the time of a run that a wrong clock has dated after a run of just now.
func (h highstate) putBefore(later timestamp) highstate {
	if h.at > later && later.supersedes(h.at) {
		h.at = later - 1
	}
	return h
}

// highstatesOf gives what a return says of its minion's compliance. Most say nothing.
func highstatesOf(load normalize.Load, ret normalize.Return, at timestamp, m *config.Master) highstates {
	if !load.RunsHighstate() { // This saves judging most returns a second time.
		return highstates{}
	}
	verdict := normalize.Judge(load, ret).Highstate
	narrowed := verdict.Saltenv != nil && !isOnlyEnvironment(m, *verdict.Saltenv)
	if verdict.Compliance == "" || narrowed {
		return highstates{}
	}
	run := newHighstate(at, outcome{load.JID, api.Compliance(verdict.Compliance)})
	if verdict.DryRun {
		return highstates{dryRun: run}
	}
	return highstates{apply: run}
}

// isOnlyEnvironment reports whether the master surely has no environment but this one, so that naming it changes
// nothing. The empty name stands for all. Only the backend roots has its environments in the master's settings.
func isOnlyEnvironment(m *config.Master, name string) bool {
	for _, backend := range value.Strings(m.Opts.Get("fileserver_backend")) {
		if backend != "roots" && backend != "saltgate" { // The extension's backend holds no files.
			return false
		}
	}
	files, pillar := m.Opts.Map("file_roots"), m.Opts.Map("pillar_roots")
	return files.Len() == 1 && pillar.Len() <= 1 && !files.Has("__env__") && (name == "" || files.Has(name))
}
