package sim

import (
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

const renderError = "salt.exceptions.SaltRenderError"

var (
	jinjaTag = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}`)
	// variable is the only expression that is modelled: a name and its keys, as in grains['os'] or pillar.app.port.
	variable = regexp.MustCompile(`^\{\{\s*(\w+(?:\.\w+|\['[^']*'\]|\["[^"]*"\])*)\s*\}\}$`)
	pathKey  = regexp.MustCompile(`'[^']*'|"[^"]*"|\w+`)
)

// render reads an SLS file for a minion.
func render(text string, minion facts) (any, error) {
	text, err := substitute(text, minion)
	if err != nil {
		return nil, err
	}
	data, err := slsFiles.parse(text, saltyaml.Parse)
	if err != nil {
		return nil, raise(renderError, "%s", err)
	}
	if data == nil {
		return value.NewMap(), nil
	}
	return data, nil
}

// substitute fills in grains and pillar values and drops comments. Any other Jinja is a render error.
func substitute(text string, minion facts) (string, error) {
	context := value.NewMap("grains", minion.grains, "pillar", minion.pillar)
	var out strings.Builder
	done := 0
	for _, at := range jinjaTag.FindAllStringIndex(text, -1) {
		filled, problem := evaluate(text[at[0]:at[1]], context)
		if problem != "" {
			line := strings.Count(text[:at[0]], "\n")
			return "", raise(renderError, "%s; line %d\n\n---\n%s    <======================\n---",
				problem, line+1, strings.Split(text, "\n")[line])
		}
		out.WriteString(text[done:at[0]] + filled)
		done = at[1]
	}
	return out.String() + text[done:], nil
}

func evaluate(tag string, data any) (text, problem string) {
	if strings.HasPrefix(tag, "{#") {
		return "", ""
	}
	found := variable.FindStringSubmatch(tag)
	if found == nil {
		return "", "Jinja syntax error: the simulator renders only grains and pillar values"
	}
	for i, key := range pathKey.FindAllString(found[1], -1) {
		key = strings.Trim(key, `'"`)
		m, _ := data.(*value.Map)
		switch {
		case m.Has(key):
			data = m.Get(key)
		case i == 0:
			return "", "Jinja variable '" + key + "' is undefined"
		default:
			return "", "Jinja variable 'dict object' has no attribute '" + key + "'"
		}
	}
	return value.Str(data), ""
}
