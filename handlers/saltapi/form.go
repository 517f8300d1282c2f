package saltapi

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxFormFields bounds the YAML that a stranger can have parsed, and leaves room for a tgt field for each minion.
const maxFormFields = 50_000

// parseForm reads a form as salt-api does. A blank field is absent, a repeated one is a list,
// arg is always a list, and arg and kwarg are read as YAML.
//
// url.ParseQuery would refuse what people really send with curl -d: batch=50%, or a command with a semicolon.
func parseForm(body string) *value.Map {
	form := value.NewMap()
	for field := range strings.SplitSeq(body, "&") {
		name, text, _ := strings.Cut(field, "=")
		if text == "" {
			continue
		}
		name, text = unescape(name), unescape(text)
		var item any = text
		if name == "arg" || name == "kwarg" {
			item = saltarg.Value(text)
		}
		form.Set(name, append(form.List(name), item))
	}
	for name := range form.Named() {
		if items := form.List(name); len(items) == 1 && name != "arg" {
			form.Set(name, items[0])
		}
	}
	return form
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
