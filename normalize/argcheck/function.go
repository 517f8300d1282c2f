package argcheck

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Function is what is known of the function that gets the arguments.
type Function struct {
	Name string
	Kind api.JobKind
	// Signature is nil if Salt gave none.
	Signature *Signature
	// Doc is the function's help. It names the keywords that the signature hides in **kwargs.
	Doc string

	// stateKeywords are those that a state function reads from its **kwargs.
	stateKeywords []string
}

// Signature is a Python function's parameters.
type Signature struct {
	Params []Param
	// MoreArgs and MoreKeywords say that it has *args and **kwargs.
	MoreArgs, MoreKeywords bool
}

// Param is one parameter.
type Param struct {
	Name string
	// Default is as Python prints it. It is empty if the parameter is required.
	Default string
}

// ReadSignature reads an item of normalize.SignaturesTemplate.
func ReadSignature(spec *value.Map) *Signature {
	s := &Signature{MoreArgs: value.Truthy(spec.Get("varargs")), MoreKeywords: value.Truthy(spec.Get("kwargs"))}
	for _, name := range value.Strings(spec.Get("args")) {
		s.Params = append(s.Params, Param{Name: name})
	}
	defaults := spec.List("defaults") // They belong to the last parameters.
	for i := 1; i <= min(len(s.Params), len(defaults)); i++ {
		s.Params[len(s.Params)-i].Default = value.Str(defaults[len(defaults)-i])
	}
	return s
}

// String writes the signature as Python does. Salt does not tell the names of *args and **kwargs.
func (s *Signature) String() string {
	var parts []string
	for _, param := range s.Params {
		if param.Default == "" {
			parts = append(parts, param.Name)
		} else {
			parts = append(parts, param.Name+"="+param.Default)
		}
	}
	if s.MoreArgs {
		parts = append(parts, "*args")
	}
	if s.MoreKeywords {
		parts = append(parts, "**kwargs")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// stateKeywords are the keywords that Salt's state functions know, most of which their signatures do not show.
var stateKeywords = []string{
	"test", "pillar", "saltenv", "pillarenv", "exclude", "queue", "concurrent", "mock", "localconfig", "sync_mods",
	"state_events", "pillar_enc", "force", "whitelist", "cache", "cache_name", "orchestration_jid", "terse",
}

var (
	requiredMods = Param{Name: "mods"}
	optionalTest = Param{"test", "None"}
)

// stateFunctions has the first parameters of the functions in which a mistake matters most,
// for when Salt has not listed its functions.
var stateFunctions = map[string][]Param{
	"state.apply":     {{"mods", "None"}},
	"state.test":      {{"mods", "None"}},
	"state.highstate": {optionalTest},
	"state.sls":       {requiredMods, optionalTest},
	"state.sls_id":    {{Name: "id_"}, requiredMods, optionalTest},
	"state.top":       {{Name: "topfn"}, optionalTest},
}

func stateFunctionNames(kind api.JobKind) []string {
	if kind != api.KindLocal {
		return nil
	}
	return slices.Sorted(maps.Keys(stateFunctions))
}

// withStateKeywords adds what is known of Salt's state functions without asking.
func (f Function) withStateKeywords() Function {
	params, isState := stateFunctions[f.Name]
	switch {
	case f.Kind != api.KindLocal:
	case isState:
		f.stateKeywords = stateKeywords
		if f.Signature == nil || f.Signature.MoreArgs {
			f.Signature = &Signature{Params: params, MoreArgs: true, MoreKeywords: true}
		}
	case f.Name == "state.single" && f.Signature == nil: // Its other keywords are those of the state that it runs.
		f.Signature = &Signature{Params: []Param{{Name: "fun"}, {Name: "name"}, optionalTest}, MoreKeywords: true}
	}
	return f
}

// param finds what a keyword stands for.
func (f Function) param(keyword string) (Param, bool) {
	if f.Signature != nil {
		for _, param := range f.Signature.Params {
			if param.Name == keyword {
				return param, true
			}
		}
	}
	return Param{keyword, "None"}, slices.Contains(f.stateKeywords, keyword)
}

// keywords gives the names for which param finds something.
func (f Function) keywords() (names []string) {
	if f.Signature != nil {
		for _, param := range f.Signature.Params {
			names = append(names, param.Name)
		}
	}
	return append(names, f.stateKeywords...)
}

var identifier = regexp.MustCompile(`\w+`)

func (f Function) documents(keyword string) bool {
	return slices.Contains(identifier.FindAllString(f.Doc, -1), keyword)
}

// isDryRunSwitch reports whether the parameter decides if states are applied or only tried.
func (f Function) isDryRunSwitch(param Param) bool {
	return strings.HasPrefix(f.Name, "state.") && (param.Name == "test" || param.Name == "mock")
}

// isSwitch reports whether the parameter takes True or False.
func (f Function) isSwitch(param Param) bool {
	return param.Default == "True" || param.Default == "False" || f.isDryRunSwitch(param) ||
		f.stateKeywords != nil && (param.Name == "queue" || param.Name == "concurrent")
}
