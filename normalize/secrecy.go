package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Secrecy says who may read a job's results, beside its owner and users with full access. Greater is stricter.
type Secrecy int

// The degrees of secrecy.
const (
	// NotSecret results are for all who may read the job.
	NotSecret Secrecy = iota
	// MinionPillar results are for those who may read the pillar of the minion that answered.
	MinionPillar
	// AllPillar results are for those who may read every minion's pillar.
	AllPillar
	// OwnerOnly results are for nobody else.
	OwnerOnly
)

// secretFunctions give pillar, settings or secrets, on a minion or on the master. A name that ends in * is a prefix.
var secretFunctions = []string{
	"pillar.*", "pillar_roots.read", "cache.pillar", "cache.fetch", "config.get", "config.items", "config.option",
	"config.merge", "config.dot_vals", "test.get_opts", "test.opts_pkg", "environ.get", "environ.item*",
	"sdb.get*", "vault.*", "nacl.*", "gpg.decrypt", "gpg.export_key", "grains.get_or_set_hash", "shadow.info",
	"kubernetes.show_secret", "boto_ssm.get_parameter", "aws_kms.decrypt", "azurerm_keyvault_secret.*",
	// These render templates, and so show the pillar that those use.
	"state.show_highstate", "state.show_sls", "state.show_low*", "state.orchestrate_show_sls", "state.orch_show_sls",
	"slsutil.renderer", "jinja.*", "defaults.get",
}

// lookupFunctions may give secrets among much else: the results of other jobs, or all the master's settings.
var lookupFunctions = []string{
	"jobs.lookup_jid", "jobs.list_job", "jobs.print_job", "jobs.last_run", "ret.get_jid", "ret.get_fun",
	"saltutil.find_cached_job", "config.values",
}

// innerFunction says where the functions that call another one take its name.
var innerFunction = map[string]struct {
	keyword  string
	position int
}{
	"salt.cmd": {"fun", 0}, "salt.execute": {"fun", 1}, "survey.hash": {"fun", 1}, "survey.diff": {"fun", 1},
	"publish.publish": {"fun", 1}, "publish.full_data": {"fun", 1}, "publish.runner": {"fun", 0},
	"saltutil.cmd": {"fun", 1}, "saltutil.cmd_iter": {"fun", 1},
	"saltutil.runner": {"name", 0}, "saltutil.wheel": {"name", 0},
}

func isAmong(names []string, fun string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, isPrefix := strings.CutSuffix(name, "*")
		return name == fun || isPrefix && strings.HasPrefix(fun, prefix)
	})
}

// Secrecy gives that of the job's most secret function.
func (l Load) Secrecy() Secrecy {
	if l.NoCache {
		return OwnerOnly
	}
	secrecy := NotSecret
	for i := range l.Fun {
		secrecy = max(secrecy, l.part(i).functionSecrecy())
	}
	if secrecy == NotSecret {
		return NotSecret
	}
	if _, inlinePillar := MaskPillar(l.Arg); inlinePillar { // The result may repeat it.
		return OwnerOnly
	}
	return secrecy
}

// functionSecrecy is Secrecy for a load of one function.
func (l Load) functionSecrecy() Secrecy {
	fun, wrapped := l.innermostFunction()
	switch {
	case isAmong(lookupFunctions, fun):
		return OwnerOnly
	case !isAmong(secretFunctions, fun):
		return NotSecret
	case l.Kind == api.KindLocal && !wrapped:
		return MinionPillar
	case strings.HasPrefix(fun, "pillar.") || fun == "cache.pillar":
		return AllPillar
	}
	return OwnerOnly
}

// innermostFunction gives the job's one function, or the one that this calls.
func (l Load) innermostFunction() (fun string, wrapped bool) {
	place, wraps := innerFunction[l.function()]
	if !wraps {
		return l.function(), false
	}
	fun, _ = l.argument(place.keyword, place.position).(string)
	return fun, true
}

// asksForSecrets reports whether a secret is the very thing that one of the job's functions was called for.
func (l Load) asksForSecrets() bool {
	for i := range l.Fun {
		fun, _ := l.part(i).innermostFunction()
		if isAmong(secretFunctions, fun) {
			return !privateResult("", l.Arg) && !l.Housekeeping()
		}
	}
	return false
}

// scrubResult is Scrub for a minion's result, but leaves whole what was asked for as a secret.
func (l Load) scrubResult(result any) any {
	if !l.asksForSecrets() {
		return Scrub(result)
	}
	return l.changeParts(result, func(part Load, v any) any {
		if part.asksForSecrets() {
			return unlessPrivate(v)
		}
		return Scrub(v)
	})
}

// Withhold masks the secret parts of one of the job's results.
func (l Load) Withhold(result any) any {
	return l.changeParts(result, func(part Load, v any) any {
		if l.NoCache || part.Secrecy() != NotSecret {
			return Mask
		}
		return v
	})
}

// changeParts changes each function's part of a result. A result that has no such parts is changed as a whole.
func (l Load) changeParts(result any, change func(part Load, v any) any) any {
	byName, isMap := result.(*value.Map)
	inOrder, isList := result.([]any)
	switch {
	case l.Multi && isMap:
		changed := value.NewMap()
		for name, v := range byName.All() {
			part := l
			if i := slices.Index(l.Fun, value.KeyText(name)); i >= 0 {
				part = l.part(i)
			}
			changed.Append(name, change(part, v))
		}
		return changed
	case l.Multi && isList && len(inOrder) == len(l.Fun):
		changed := make([]any, len(inOrder))
		for i, v := range inOrder {
			changed[i] = change(l.part(i), v)
		}
		return changed
	}
	return change(l, result)
}

// resultFields hold results in the maps that describe a job: events, stored returns, batches and the jobs runner's.
var resultFields = []string{"return", "Result", "done"}

// MaskForOthers masks what belongs to their owners in all the jobs that a value describes:
// their inline pillar, and their secret results.
func MaskForOthers(v any) any {
	v, _ = MaskPillar(v)
	v, _ = scrubber{
		masks: func(m *value.Map, name string, _ any) bool {
			return slices.Contains(resultFields, name) && describedCall(m).Secrecy() != NotSecret
		},
		text: func(text string) string { return text },
	}.apply(v)
	return v
}

// describedCall gives the function and arguments of the job that a map describes, if it does.
func describedCall(m *value.Map) Load {
	l := Load{Kind: api.KindLocal, NoCache: m.Get("jid") == "nocache"} // That is a schedule's return_job: nocache.
	fun := first(m, "fun", "Function")
	if name, ok := fun.(string); ok {
		if kind, bare, onMaster := masterFunction(name); onMaster {
			l.Kind = kind
			fun = bare
		}
	}
	l.setCall(fun, first(m, "arg", "fun_args", "Arguments"))
	return l
}

// LookedUpJID gives the job whose bare results a call of the runner jobs.lookup_jid gives, or "".
func (l Load) LookedUpJID() string {
	if l.Kind != api.KindRunner || l.function() != "jobs.lookup_jid" {
		return ""
	}
	return value.Str(l.argument("jid", 0))
}
