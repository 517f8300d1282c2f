package argcheck

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/spelling"
	"github.com/saltgate/saltgate/normalize/value"
)

// sentAsText finds a map or list that Salt does not read as one.
func sentAsText(f Function, param Param, w word) *api.ArgumentWarning {
	text, isText := w.value.(string)
	typed := strings.TrimSpace(w.text)
	switch {
	case !isText:
		return nil
	case param.Name == "pillar" && text != w.text && isData(text):
		return warn(api.WarnSentAsText, []string{w.withText(text)},
			"The quotes make this text. They are needed in a shell, but not here.")
	case !looksLikeData(typed), strings.HasPrefix(f.Name, "cmd.") && (w.keyword == "" || w.keyword == "cmd"):
		return nil
	}
	closed := oneLine(typed) + missingBrackets(typed)
	if !isData(closed) {
		return warn(api.WarnSentAsText, nil, "This is not valid YAML or JSON, so it is sent as text.")
	}
	if closed == oneLine(typed) {
		return warn(api.WarnSentAsText, []string{w.withText(closed)},
			"Salt reads a map or list only on one line that starts with its bracket, so this is sent as text.")
	}
	return warn(api.WarnSentAsText, []string{w.withText(closed)}, "A bracket is not closed, so this is sent as text.")
}

// isData reports whether Salt reads the text as a map or list.
func isData(text string) bool {
	switch saltarg.Value(text).(type) {
	case *value.Map, []any:
		return true
	}
	return false
}

// looksLikeData leaves out the other things that start with a bracket: Jinja, and globs such as [a-f]*.
func looksLikeData(text string) bool {
	if strings.HasPrefix(text, "[") {
		return missingBrackets(text) != "" || strings.HasSuffix(text, "]") && strings.ContainsAny(text, `,"'`)
	}
	isJinja := slices.ContainsFunc([]string{"{{", "{%", "{#"}, func(s string) bool { return strings.HasPrefix(text, s) })
	return strings.HasPrefix(text, "{") && !isJinja
}

// missingBrackets gives the quote and brackets that would close what is open at the end of the text.
func missingBrackets(text string) string {
	var closers []rune
	for _, r := range text {
		var due rune
		if len(closers) > 0 {
			due = closers[len(closers)-1]
		}
		switch {
		case r == due && due != 0:
			closers = closers[:len(closers)-1]
		case due == '"' || due == '\'':
		case r == '"' || r == '\'':
			closers = append(closers, r)
		case r == '{':
			closers = append(closers, '}')
		case r == '[':
			closers = append(closers, ']')
		}
	}
	slices.Reverse(closers)
	return string(closers)
}

// keyWithoutValue finds {port:80} and {port=80}, in which YAML sees one key and no value.
func keyWithoutValue(w word) *api.ArgumentWarning {
	var swallowing []string
	mended := splitKeys(w.value, &swallowing)
	if len(swallowing) == 0 {
		return nil
	}
	return warn(api.WarnKeyWithoutValue, []string{w.withText(string(value.JSON(mended)))},
		"%.100q is read as one key without a value. YAML needs a colon and a space after a key.", swallowing[0])
}

// splitKeys gives a copy of v in which such keys are split, and adds them to found.
func splitKeys(v any, found *[]string) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = splitKeys(item, found)
		}
		return items
	case *value.Map:
		mended := value.NewMap()
		for key, item := range v.All() {
			name, _ := key.(string)
			at := strings.IndexAny(name, ":=")
			if item != nil || at <= 0 || at == len(name)-1 {
				mended.Set(key, splitKeys(item, found))
				continue
			}
			*found = append(*found, name)
			mended.Set(strings.TrimSpace(name[:at]), saltarg.Value(strings.TrimSpace(name[at+1:])))
		}
		return mended
	}
	return v
}

// notABoolean finds a switch whose value Python takes for True, whatever it was meant to be.
// Some switches also take numbers or names, so those other than a dry run's are suspect only if they are misspelt.
func notABoolean(f Function, param Param, w word) *api.ArgumentWarning {
	if _, isBool := w.value.(bool); isBool || w.value == nil || !f.isSwitch(param) {
		return nil
	}
	var fix []string
	text := value.Str(w.value)
	if meant := spelling.Nearest(text, []string{"True", "False"}); meant != "" {
		fix = []string{w.withText(meant)}
	} else if meant, isDigit := map[string]string{"0": "False", "1": "True"}[text]; isDigit && f.isDryRunSwitch(param) {
		fix = []string{w.withText(meant)}
	}
	switch {
	case f.isDryRunSwitch(param):
		return warn(api.WarnNotABoolean, fix, "%s is given %.40q, which is neither True nor False. "+
			"Salt may make this a dry run.", param.Name, text)
	case fix != nil:
		return warn(api.WarnNotABoolean, fix, "%s is given the text %q, which counts as True.", param.Name, text)
	}
	return nil
}
