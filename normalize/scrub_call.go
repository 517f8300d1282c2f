package normalize

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// secretPositions gives the position of the password or token of the functions that commonly get it without its name.
var secretPositions = map[string]int{
	"auth.del_token": 0, "shadow.gen_password": 0, "shadow.set_password": 1, "user.setpassword": 1,
	"mysql.user_create": 2, "mysql.user_chpass": 2, "mysql.user_exists": 2, "mongodb.user_create": 1,
	"rabbitmq.add_user": 1, "rabbitmq.change_password": 1, "rabbitmq.check_password": 1,
	"webutil.useradd": 2, "webutil.verify": 2, "apache.useradd": 2, "pdbedit.create": 1,
}

// namedText finds "name=value" and "name: value" in a command line or in YAML or JSON text.
var namedText = regexp.MustCompile(`(?i)([\w.-]*(?:pass|secret|token|key|bindpw)[\w.-]*)(["']?=|: +|["']: *)` +
	`("(?:[^"\\]|\\.)*"?|'[^']*'?|[^\s"'=]\S*)`)

// scrubCall masks the secrets in a job's arguments, and reports whether they hold a mask.
func scrubCall(funs []string, multi bool, arg []any) ([]any, bool) {
	masked := false
	if !multi {
		if len(funs) == 1 {
			arg, masked = maskPosition(funs[0], arg)
		}
		clean, changed := scrubber{field: secretArgument, text: maskNamedText}.list(arg)
		return clean, masked || changed
	}
	arg = slices.Clone(arg)
	for i, item := range arg {
		own, isList := item.([]any)
		if !isList {
			own = []any{item}
		}
		clean, changed := scrubCall(funs[min(i, len(funs)):min(i+1, len(funs))], false, own)
		if changed {
			arg[i], masked = clean, true
		}
	}
	return arg, masked
}

func maskPosition(fun string, arg []any) ([]any, bool) {
	if _, name, ok := masterFunction(fun); ok {
		fun = name
	}
	position, ok := secretPositions[fun]
	if fun == "salt.cmd" && len(arg) > 0 {
		position, ok = secretPositions[value.Str(arg[0])]
		position++
	}
	if !ok || position >= len(arg) {
		return arg, false
	}
	if _, keywords := arg[position].(*value.Map); keywords {
		return arg, false
	}
	arg = slices.Clone(arg)
	arg[position] = Mask
	return arg, true
}

// secretArgument also masks a number, because the salt command makes one of password=1234.
func secretArgument(m *value.Map, name string, v any) (any, bool) {
	if _, isNumber := value.Number(v); (isNumber || v == "x") && secretName(name) {
		return Mask, true
	}
	return secretField(m, name, v)
}

func maskNamedText(text string) string {
	text = maskPrivateKeys(text)
	if name, secret, ok := cutKeyword(text); ok && secretName(name) && !notSecret(secret) {
		return name + "=" + Mask
	}
	if !strings.ContainsAny(text, "=:") {
		return text
	}
	return namedText.ReplaceAllStringFunc(text, func(found string) string {
		parts := namedText.FindStringSubmatch(found)
		name, separator, rest := parts[1], parts[2], parts[3]
		if secretName(name) && !notSecret(rest) {
			return name + separator + Mask
		}
		return name + separator + maskNamedText(rest)
	})
}

func notSecret(text string) bool {
	return slices.Contains([]string{"", "true", "false", "none", "null"}, strings.ToLower(text))
}
