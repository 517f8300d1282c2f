package normalize

import (
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// Mask stands where a secret was.
const Mask = "********"

// secretNames are the names of fields that hold a secret, alone or as the end of a name such as db_password.
var secretNames = []string{
	"password", "passwd", "pass", "passphrase", "password_hash", "bindpw", "secret", "token", "tok",
	"api_key", "apikey", "secret_key", "access_key", "private_key", "priv", "authorization", "cookie",
}

// argumentFields hold a job's arguments, in loads, returns and job listings.
var argumentFields = []string{"arg", "fun_args", "Arguments", "__pub_arg"}

var (
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?` +
		`(?:-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)`)
	urlPassword = regexp.MustCompile(`(://[^\s:/@]*:)[^\s/]+@`)
)

// Scrub masks the tokens, passwords and private keys in a result, and in the arguments of any job that it describes.
func Scrub(v any) any {
	clean, _ := scrubber{masks: secretField, text: maskResult, calls: true}.apply(v)
	return clean
}

// ScrubEvent gives an event's data without secrets, and without the master's tracebacks.
// It leaves the result of a function such as pillar.get whole, which MaskForOthers then masks.
func ScrubEvent(tag string, data *value.Map) *value.Map {
	if betweenMasters(tag, data) {
		return maskClusterData(data)
	}
	if strings.HasPrefix(tag, "salt/run/") || strings.HasPrefix(tag, "salt/wheel/") {
		return scrubEnvelope(describedCall(data), data)
	}
	clean, _ := Scrub(data).(*value.Map)
	if strings.HasPrefix(tag, "salt/job/") && KeepsSecrets(data) {
		clean = clean.Clone()
		clean.Set("return", describedCall(data).scrubResult(data.Get("return")))
	}
	return clean
}

// KeepsSecrets reports whether an event has a result that ScrubEvent may leave whole.
func KeepsSecrets(data *value.Map) bool {
	return data.Has("return") && describedCall(data).asksForSecrets()
}

// scrubEnvelope scrubs the map in which Salt wraps the result of a runner or wheel job.
func scrubEnvelope(load Load, envelope *value.Map) *value.Map {
	clean, _ := ScrubHistory(envelope).(*value.Map)
	if load.asksForSecrets() && envelope.Get("success") == true && envelope.Has("return") {
		clean = clean.Clone()
		clean.Set("return", unlessPrivate(envelope.Get("return")))
	}
	return clean
}

// ScrubHistory is Scrub for what may hold the results of runners. It also cuts the master's tracebacks, at any depth.
func ScrubHistory(v any) any {
	mask := func(text string) string { return maskResult(cutFrames(text)) }
	clean, _ := scrubber{masks: secretField, text: mask, calls: true}.apply(v)
	return clean
}

// CutTraceback removes the traceback from the result of a runner or wheel function that raised.
// The exception and its message stay.
func CutTraceback(v any) any {
	if text, ok := v.(string); ok {
		return cutFrames(text)
	}
	return v
}

func cutFrames(text string) string {
	if !strings.HasPrefix(text, masterException) {
		return text
	}
	heading, _, found := strings.Cut(text, tracebackHeading)
	if !found {
		return text
	}
	return heading + exceptionLine(text)
}

// MaskPillar masks the inline pillar of every call in v, and reports whether there was any.
func MaskPillar(v any) (any, bool) {
	return scrubber{
		masks: func(_ *value.Map, name string, v any) bool { return name == "pillar" && value.Truthy(v) },
		text: func(text string) string {
			if strings.HasPrefix(text, "pillar=") {
				return "pillar=" + Mask
			}
			return text
		},
	}.apply(v)
}

func secretField(m *value.Map, name string, v any) bool {
	if name == "return" && m.Get("success") == true && privateResult(m.Text("fun"), m.List("fun_args")) {
		return true
	}
	if name == "autosign_grains" && m.Has("act") { // In salt/auth, these are the values that get a key accepted.
		return true
	}
	// In a request to the master, "key" is the master's own.
	return maskable(v) && (secretName(name) || name == "key" && m.Has("cmd") && m.Has("fun"))
}

// maskable reports whether a value could be a secret. "x" is the placeholder of /etc/passwd.
func maskable(v any) bool {
	switch v := v.(type) {
	case string:
		return v != "" && v != "x" && v != Mask
	case []byte:
		return true
	default:
		return false
	}
}

func secretName(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	for _, secret := range secretNames {
		if len(name) < len(secret) || name[len(name)-1] != secret[len(secret)-1] {
			continue // Every key of every result comes here, and this is the cheaper test.
		}
		if rest, ok := strings.CutSuffix(name, secret); ok {
			// "bypass" is no password, but "dbPassword" and "authtoken" are.
			if rest == "" || len(secret) > len("pass") || strings.ContainsAny(rest[len(rest)-1:], "_.:") {
				return true
			}
		}
	}
	return false
}

// maskResult also searches Salt's own error texts, which quote a failed command with its whole environment.
func maskResult(text string) string {
	if privateText(text) {
		return Mask
	}
	if strings.HasPrefix(text, "ERROR") || strings.HasPrefix(text, "Unable to run command") ||
		strings.HasPrefix(text, masterException) {
		return maskNamedText(text)
	}
	return maskCredentials(text)
}

// maskCredentials masks what is a secret by its form alone: a private key, or the password in a URL.
func maskCredentials(text string) string {
	if strings.Contains(text, "PRIVATE KEY") {
		text = privateKey.ReplaceAllLiteralString(text, Mask)
	}
	if strings.Contains(text, "://") && strings.Contains(text, "@") {
		text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
	}
	return text
}
