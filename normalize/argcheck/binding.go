package argcheck

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/spelling"
)

// binding hands a call's words to the function's parameters, as Python will.
type binding struct {
	function   Function
	positional int
	given      map[string]bool
	// strays are the words whose keyword is no parameter's.
	strays []word
}

func newBinding(f Function) *binding { return &binding{function: f, given: map[string]bool{}} }

// bind gives the parameter that takes the next word, if one does, and a warning if the word does not fit.
func (b *binding) bind(w word) (Param, *api.ArgumentWarning) {
	f := b.function
	var param Param
	switch {
	case w.keyword != "":
		found, known := f.param(w.keyword)
		if !known {
			b.strays = append(b.strays, w)
			if warning := unknownKeyword(f, w); warning != nil {
				return Param{}, warning
			}
		}
		param = found
	case f.Signature == nil:
		return Param{}, nil
	case b.positional < len(f.Signature.Params):
		param = f.Signature.Params[b.positional]
		b.positional++
	case f.Signature.MoreArgs:
		return Param{}, nil
	default:
		return Param{}, tooMany(f)
	}
	if b.given[param.Name] {
		return param, warn(api.WarnRepeatedArgument, nil, "%.100s is given twice.", param.Name)
	}
	b.given[param.Name] = true
	return param, nil
}

func tooMany(f Function) *api.ArgumentWarning {
	if f.stateKeywords != nil {
		return warn(api.WarnTooManyArguments, nil,
			"%s has no place for this argument. Several SLS names go in one argument, with commas.", f.Name)
	}
	return warn(api.WarnTooManyArguments, nil, "%s has no place for this argument: it takes %s.", f.Name, f.Signature)
}

// unknownKeyword judges a keyword that is no parameter's. A function with **kwargs may well know it,
// unless it is a state function, or the keyword is near to another.
func unknownKeyword(f Function, w word) *api.ArgumentWarning {
	if f.Signature == nil {
		return nil
	}
	var fix []string
	if nearest := spelling.Nearest(w.keyword, f.keywords()); nearest != "" {
		fix = []string{nearest + "=" + w.text}
	}
	inOtherCase := slices.Contains(f.keywords(), strings.ToLower(w.keyword))
	switch {
	case !f.Signature.MoreKeywords:
		return warn(api.WarnUnknownKeyword, fix, "%s takes no keyword %.100s.", f.Name, w.keyword)
	case inOtherCase:
		return warn(api.WarnUnknownKeyword, fix, "Keywords are written in lower case, so %s may ignore %s.",
			f.Name, w.keyword)
	case f.stateKeywords != nil:
		return warn(api.WarnUnknownKeyword, fix, "%s ignores the keyword %.100s, and runs without it.", f.Name, w.keyword)
	case fix != nil && !f.documents(w.keyword):
		return warn(api.WarnUnknownKeyword, fix, "%s may ignore the keyword %s.", f.Name, w.keyword)
	}
	return nil
}

// missing warns of the first required parameter that got no word.
func (b *binding) missing() *api.ArgumentWarning {
	if b.function.Signature == nil {
		return nil
	}
	for _, param := range b.function.Signature.Params {
		if param.Default != "" || b.given[param.Name] {
			continue
		}
		if len(b.strays) > 0 { // Such as the command LANG=C ls.
			return warn(api.WarnMissingArgument, nil,
				"%s needs the argument %s. Salt reads %.100s= as a keyword; to send it as text, put %[2]s= before it.",
				b.function.Name, param.Name, b.strays[0].keyword)
		}
		return warn(api.WarnMissingArgument, nil, "%s needs the argument %s.", b.function.Name, param.Name)
	}
	return nil
}
