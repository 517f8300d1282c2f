package saltapi

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxFormFields leaves room for a tgt field for each minion.
const maxFormFields = 50_000

// decodeForm reads a form as salt-api does. A blank field is absent, a repeated one is a list,
// arg is always a list, and arg and kwarg are read as YAML.
func (r *request) decodeForm(body string) (any, error) {
	fields := strings.Count(body, "&") + 1
	if fields > maxFormFields {
		message := fmt.Sprintf("The form has more than %d fields.", maxFormFields)
		return nil, refusal(http.StatusRequestEntityTooLarge, message)
	}
	if err := guard.HoldValues(r.Request, fields); err != nil {
		return nil, err
	}
	form := splitForm(body)
	if err := r.readArguments(form.List("arg"), form.List("kwarg")); err != nil {
		return nil, err
	}
	for name := range form.Named() {
		if items := form.List(name); len(items) == 1 && name != "arg" {
			form.Set(name, items[0])
		}
	}
	return form, nil
}

// splitForm gives the list of each field's texts.
// url.ParseQuery would refuse what people really send with curl -d: batch=50%, or a command with a semicolon.
func splitForm(body string) *value.Map {
	form := value.NewMap()
	for field := range strings.SplitSeq(body, "&") {
		if name, text, _ := strings.Cut(field, "="); text != "" {
			name = unescape(name)
			form.Set(name, append(form.List(name), unescape(text)))
		}
	}
	return form
}

// readArguments replaces each text in the lists by its value.
func (r *request) readArguments(lists ...[]any) error {
	// A file's content, which has several lines or is very long, stays text without being parsed.
	unparsed := func(text string) bool { return strings.Contains(text, "\n") || len(text) > saltyaml.MaxSize }
	done, err := r.admitYAML(slices.DeleteFunc(value.Strings(slices.Concat(lists...)), unparsed)...)
	if err != nil {
		return err
	}
	defer done()
	for _, list := range lists {
		for i, text := range value.Strings(list) {
			list[i] = saltarg.Value(text)
			if err := r.holdYAML(list[i], len(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

var escapes = regexp.MustCompile(`(?:%[0-9a-fA-F]{2}|\+)+`)

// unescape decodes the escapes that are well formed, and keeps any other percent sign.
func unescape(text string) string {
	decoded, err := url.QueryUnescape(text)
	if err != nil {
		decoded = escapes.ReplaceAllStringFunc(text, unescape)
	}
	return strings.ToValidUTF8(decoded, "\ufffd")
}
