package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// PrivateMark is a keyword argument by which a call of saltgate's own asks that its result be masked in
// events and in the history. The function must take further keywords.
const PrivateMark = "saltgate_private"

// A lookup gives a minion's result without the arguments of its job, so there the result must bear the mark itself.
const (
	// PrivatePrefix starts a text that is masked wherever it is shown.
	PrivatePrefix = PrivateMark + ":"
	// PrivateRendering is a template that gives PrivatePrefix and then, as JSON, what the
	// renderers "pipe" make of "file".
	PrivateRendering = PrivatePrefix +
		`{{ salt["slsutil.renderer"](path=file, saltenv=saltenv, default_renderer=pipe) | json(False) }}`
)

// privateResult reports whether a call's whole result is a secret.
// The master's configuration holds them under too many names.
func privateResult(fun string, arg []any) bool {
	return fun == "wheel.config.values" || slices.ContainsFunc(arg, func(item any) bool {
		kwarg, _ := item.(*value.Map)
		return kwarg.Has(PrivateMark)
	})
}

// privateText reports whether a text is a private result, or the envelope of one as postgres_local_cache prints it.
func privateText(text string) bool {
	return strings.HasPrefix(text, PrivatePrefix) ||
		strings.HasPrefix(text, "{'") && strings.Contains(text, "'"+PrivateMark+"': True")
}

// unlessPrivate masks a private result, and leaves any other whole.
func unlessPrivate(result any) any {
	if text, ok := result.(string); ok && privateText(text) {
		return Mask
	}
	return result
}

// ClaimsPrivacy reports whether a call's arguments hold PrivateMark in any form that Salt may read as a keyword.
// It looks at every depth, as a function such as schedule.add passes arguments on to another job.
func ClaimsPrivacy(arg []any, kwarg *value.Map) bool { return holdsMark(arg) || holdsMark(kwarg) }

func holdsMark(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, holdsMark)
	case *value.Map:
		return v.Has(PrivateMark) ||
			slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return holdsMark(e.Value) })
	case string:
		if !strings.Contains(v, PrivateMark) && !strings.Contains(v, `\`) { // An escape in YAML can spell it.
			return false
		}
		name, text, isKeyword := saltarg.Keyword(v)
		if !isKeyword {
			text = v
		}
		read := saltarg.Value(text)
		_, stillText := read.(string)
		return name == PrivateMark || !stillText && holdsMark(read)
	}
	return false
}
