// Package saltarg reads a function's arguments as Salt's clients read them: text as YAML,
// and key=value as a keyword. It does no I/O.
package saltarg

import (
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// Marker is the key that tells a map of keyword arguments from a positional one.
const Marker = "__kwarg__"

// keyword is name=text on one line. The text may not start with "=", so that a==b stays a comparison.
var keyword = regexp.MustCompile(`^([\pL_][\pL\pN_.-]*)=([^=\n].*)?\n?$`)

// Keyword splits "name=text". The text is not parsed.
func Keyword(arg string) (name, text string, ok bool) {
	if !strings.Contains(arg, "=") {
		return "", "", false
	}
	found := keyword.FindStringSubmatch(arg)
	if found == nil {
		return "", "", false
	}
	return found[1], found[2], true
}

// Marked gives the keywords of an argument that is a map with the Marker, and nil for any other.
func Marked(arg any) *value.Map {
	m, _ := arg.(*value.Map)
	if m.Get(Marker) != true {
		return nil
	}
	m = m.Clone()
	m.Delete(Marker)
	return m
}

// The limits on the arguments of one call, whose YAML takes far more memory than its text.
const (
	maxItems     = 200_000
	maxExpansion = 4 * saltyaml.MaxExpansion
)

// Check refuses, as api.TooLarge, arguments that would be too costly to Parse or Split. It goes by their punctuation.
func Check(args []any) error {
	var items, expansion int
	for _, text := range value.Strings(args) {
		if staysText(strings.TrimSuffix(text, "\n")) {
			continue
		}
		for _, mark := range []string{",", ":", "[", "{", "- ", "? "} {
			items += strings.Count(text, mark)
		}
		if strings.Contains(text, "&") && strings.Contains(text, "*") {
			expansion += saltyaml.ExpansionLimit(len(text))
		}
	}
	if items > maxItems || expansion > maxExpansion {
		return api.TooLarge.Errorf("the arguments may hold over %d YAML items, or too many aliases: "+
			"send large ones as data in kwarg, not as text", maxItems)
	}
	return nil
}

// Parse sorts arguments into positional and keyword ones, and reads all text with Value.
// It is Salt's parse_input, which the command line and the runner client apply.
func Parse(args []any) ([]any, *value.Map) { return split(args, Value) }

// Split is Parse as a minion does it: positional text stays text.
func Split(args []any) ([]any, *value.Map) {
	return split(args, func(text string) any { return text })
}

func split(args []any, read func(string) any) ([]any, *value.Map) {
	positional, keywords := []any{}, value.NewMap()
	for _, arg := range args {
		text, isText := arg.(string)
		if name, rest, ok := Keyword(text); ok {
			keywords.Set(name, Value(rest))
		} else if marked := Marked(arg); marked != nil {
			for key, v := range marked.All() {
				keywords.Set(key, v)
			}
		} else if isText {
			positional = append(positional, read(text))
		} else {
			positional = append(positional, arg)
		}
	}
	return positional, keywords
}

// Value reads one argument as YAML, and keeps the text wherever that would surprise:
// a list or map without its bracket, a comment, several lines, digits with underscores, and what does not parse.
// It is Salt's yamlify_arg.
func Value(text string) any {
	if text == "None" {
		return nil
	}
	if staysText(text) {
		return text
	}
	parsed, err := saltyaml.Parse([]byte(text))
	if err != nil {
		return text
	}
	commented := strings.Contains(text, "#")
	keep := false
	switch parsed.(type) {
	case nil, string:
		keep = commented
	case *value.Map:
		keep = !commented && text[0] != '{'
	case []any:
		keep = !commented && text[0] != '['
	case bool, int64, uint64, float64:
	default:
		keep = true
	}
	if keep {
		return text
	}
	return parsed
}

func staysText(text string) bool {
	trimmed := strings.TrimSpace(text)
	return trimmed == "" || trimmed == "---" || trimmed == "..." || text == "|" || text == "!" ||
		strings.Contains(text, "_") && strings.Trim(trimmed, "0123456789_") == "" ||
		strings.ContainsAny(text, "\t\r\n")
}
