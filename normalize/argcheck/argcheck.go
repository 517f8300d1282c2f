// Package argcheck finds the typing mistakes in a call that Salt would run all the same, or refuse only on the
// minions. It does no I/O.
package argcheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/spelling"
)

// word is one argument as it was typed, and as Salt reads it.
type word struct {
	typed string
	// keyword is empty in a positional argument.
	keyword string
	// text is what follows the keyword, and value is that text read as YAML.
	text  string
	value any
}

func readWord(typed string) word {
	keyword, text, named := saltarg.Keyword(typed)
	if !named {
		text = typed
	}
	return word{typed: typed, keyword: keyword, text: text, value: saltarg.Value(text)}
}

// withText gives the word with another text after its keyword.
func (w word) withText(text string) string {
	if w.keyword == "" {
		return text
	}
	return w.keyword + "=" + text
}

func warn(code api.ArgumentWarningCode, fix []string, format string, args ...any) *api.ArgumentWarning {
	return &api.ArgumentWarning{Code: code, Message: fmt.Sprintf(format, args...), Fix: append([]string{}, fix...)}
}

// Words checks the arguments of a function. Each word gets one warning at most: the one to fix first.
func Words(f Function, typed []string) []api.ArgumentWarning {
	f = f.withStateKeywords()
	warnings := []api.ArgumentWarning{}
	call := newBinding(f)
	for i, text := range typed {
		w := readWord(text)
		param, unbound := call.bind(w)
		found := firstWarning(
			looseKeyword(f, w), severalWords(f, w), unbound,
			spacedStates(f, param, w), sentAsText(f, param, w), keyWithoutValue(w), notABoolean(f, param, w),
		)
		if found != nil {
			found.Word = &i
			warnings = append(warnings, *found)
		}
	}
	// A mistake in a word is the likely cause of a missing argument, so that is told only if there is no other.
	if missing := call.missing(); missing != nil && len(warnings) == 0 {
		warnings = append(warnings, *missing)
	}
	return warnings
}

func firstWarning(warnings ...*api.ArgumentWarning) *api.ArgumentWarning {
	for _, warning := range warnings {
		if warning != nil {
			return warning
		}
	}
	return nil
}

// Name checks a function's name against those that the caller may run. Where Salt has not listed them, names is nil,
// and only the name's form and the state functions are checked. It gives nil for a good name.
func Name(kind api.JobKind, fun string, names []string) *api.ArgumentWarning {
	listed := names != nil
	if !listed {
		names = stateFunctionNames(kind)
	}
	if slices.Contains(names, fun) {
		return nil
	}
	if fields := strings.Fields(fun); len(fields) > 1 {
		return warn(api.WarnSeveralWords, nil, "A function's name is one word. Give its arguments apart from it.")
	}
	var fix []string
	if nearest := spelling.Nearest(strings.TrimSpace(fun), names); nearest != "" {
		fix = []string{nearest}
	}
	switch {
	case !strings.Contains(fun, "."):
		return warn(api.WarnUnknownFunction, fix, "A function is named module.function, with a dot, such as test.ping.")
	case listed:
		return warn(api.WarnUnknownFunction, fix, "There is no function %.100s, or none that you may run.", fun)
	case fix != nil:
		return warn(api.WarnUnknownFunction, fix, "%.100s may be a misspelling.", fun)
	}
	return nil
}
