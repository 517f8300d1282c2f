package normalize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// secretPositions gives the position of the password or token of the functions that commonly get it without its name.
var secretPositions = map[string]int{
	"auth.del_token": 0, "shadow.gen_password": 0, "shadow.set_password": 1, "user.setpassword": 1,
	"mysql.user_create": 2, "mysql.user_chpass": 2, "mysql.user_exists": 2, "mongodb.user_create": 1,
	"rabbitmq.add_user": 1, "rabbitmq.change_password": 1, "rabbitmq.check_password": 1,
	"webutil.useradd": 2, "webutil.verify": 2, "apache.useradd": 2, "pdbedit.create": 1,
	"sdb.set": 1,
}

// secretText matches the value after a secret's name: quoted, or up to the next space or closing quote.
var secretText = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"?|'[^']*'?|[^\s=](?:\S*[^\s"'])?)`)

// scrubCall masks the secrets in a job's arguments.
func scrubCall(funs []string, multi bool, arg []any) []any {
	arg = slices.Clone(arg)
	if !multi && len(funs) == 1 {
		maskPosition(funs[0], arg)
	}
	for i, fun := range funs[:min(len(funs), len(arg))] {
		if own, ok := arg[i].([]any); ok && multi {
			own = slices.Clone(own)
			maskPosition(fun, own)
			arg[i] = own
		}
	}
	arg, _ = scrubber{masks: secretArgument, text: maskNamedText}.list(arg)
	return arg
}

func maskPosition(fun string, arg []any) {
	if _, name, ok := masterFunction(fun); ok {
		fun = name
	}
	if fun == "salt.cmd" && len(arg) > 0 {
		fun, arg = value.Str(arg[0]), arg[1:]
	}
	if position, ok := secretPositions[fun]; ok && position < len(arg) {
		if _, keywords := arg[position].(*value.Map); !keywords {
			arg[position] = Mask
		}
	}
}

// secretArgument also masks a number, because the salt command makes one of password=1234.
func secretArgument(m *value.Map, name string, v any) bool {
	_, isNumber := value.Number(v)
	return (isNumber || v == "x") && secretName(name) || secretField(m, name, v)
}

// maskNamedText masks "password=..." and "token: ..." in a command line, and in YAML or JSON text.
func maskNamedText(text string) string {
	text = maskCredentials(text)
	// A secret of several lines is no keyword to Salt, and still a secret.
	firstLine, _, several := strings.Cut(text, "\n")
	if name, secret, ok := saltarg.Keyword(firstLine); ok && secretName(name) && (several || !notSecret(secret)) {
		return name + "=" + Mask
	}
	var out strings.Builder
	rest := text
	for {
		end := strings.IndexAny(rest, "=:")
		if end < 0 {
			out.WriteString(rest)
			return out.String()
		}
		name := strings.TrimRight(rest[:end], `"'`)
		start := end + 1
		if rest[end] == ':' {
			start = len(rest) - len(strings.TrimLeft(rest[start:], " "))
		}
		// A bare colon joins the keys of a grain or a pillar value.
		joins := rest[end] == ':' && start == len(name)+1
		out.WriteString(rest[:start])
		rest = rest[start:]
		if joins || !secretName(name[strings.LastIndexAny(name, " \t\n\"'{,;&?/")+1:]) {
			continue
		}
		rest = keepScheme(&out, rest)
		if secret := secretText.FindString(rest); !notSecret(secret) {
			out.WriteString(Mask)
			rest = rest[len(secret):]
		}
	}
}

// keepScheme passes over the word that comes before the credentials in an Authorization header.
func keepScheme(out *strings.Builder, text string) string {
	for _, scheme := range []string{"Bearer ", "Basic ", "token "} {
		if rest, ok := strings.CutPrefix(text, scheme); ok {
			out.WriteString(scheme)
			return rest
		}
	}
	return text
}

func notSecret(text string) bool {
	return slices.Contains([]string{"", "true", "false", "none", "null"}, strings.ToLower(text))
}

// hasText reports whether any string in a value passes the test.
func hasText(v any, test func(string) bool) bool {
	switch v := v.(type) {
	case string:
		return test(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return hasText(item, test) })
	case *value.Map:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return hasText(e.Value, test) })
	default:
		return false
	}
}
