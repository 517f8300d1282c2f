package protocol

import (
	"regexp"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// The master finds a function's arguments in one place of a request, and checks an ACL's limits on them in another,
// which differs between releases. The requests made here have the same arguments in both places.

// Arguments is the form in which a function gets positional and keyword arguments together.
func Arguments(call link.Call) *value.Map {
	return value.NewMap("arg", call.Arg, "kwarg", call.Kwarg)
}

// RunnerFields gives the fields of a runner call. They suit every release.
func RunnerFields(call link.Call) *value.Map {
	return value.NewMap("fun", call.Fun, "arg", call.Arg, "kwarg", call.Keywords())
}

// WheelFields gives the fields of a wheel call.
//
// The master takes the arguments either as fields of the request itself, or as "arg" with "kwarg". Only the
// first form reports a missing or unknown one as a failure, so it is used when no name could mean anything else.
// Keywords with those two names could show the ACL false arguments, and are refused.
func WheelFields(call link.Call, user string, r release.Release) (*value.Map, error) {
	if call.Kwarg.Has("arg") || call.Kwarg.Has("kwarg") {
		return nil, api.InvalidRequest.Errorf(`a wheel function takes no keyword named "arg" or "kwarg"`)
	}
	fields, named := namedFields(call)
	// A release that checks the request's own "arg" sees positional arguments only in the second form.
	if !named || len(call.Arg) > 0 && r.ChecksOwnArguments() {
		fields = Arguments(call)
	}
	fields.Set("fun", call.Fun)
	if user != "" {
		fields.Set("__user__", user) // Or else the job cache records the user UNKNOWN.
	}
	return fields, nil
}

// namedFields gives each argument of a wheel call as a field, and all of them under "kwarg" for the ACL.
// It fails if an argument has no name that is safe at the top of a request.
func namedFields(call link.Call) (fields *value.Map, ok bool) {
	parameters, known := wheelParameters[call.Fun]
	if len(call.Arg) > len(parameters) {
		return nil, false
	}
	if known && !slices.Contains(parameters, "match") {
		// The master would drop this one keyword in silence, after it had satisfied the ACL.
		call.Kwarg = call.Kwarg.Clone()
		call.Kwarg.Delete("match")
	}
	fields = call.Kwarg.Clone()
	for i, arg := range call.Arg {
		if fields.Has(parameters[i]) {
			return nil, false
		}
		fields.Set(parameters[i], arg)
	}
	if slices.ContainsFunc(fields.Entries(), isNoParameter) {
		return nil, false
	}
	fields.Set("kwarg", call.Keywords())
	return fields, true
}

var (
	parameterForm = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// requestFields mean something to the master or to salt-api at the top of a request.
	requestFields = []string{
		"auth_list", "client", "cmd", "eauth", "enc", "full_return", "fun", "id", "key", "kwargs", "load", "nonce",
		"password", "print_event", "raw_shell", "self", "tok", "token", "ts", "user", "username", "version",
	}
)

func isNoParameter(e value.Entry) bool {
	name, _ := e.Key.(string)
	return !parameterForm.MatchString(name) || slices.Contains(requestFields, name)
}

// wheelParameters holds the parameters of Salt's own wheel functions, which the master has no call to describe.
var wheelParameters = map[string][]string{
	"config.apply":            {"key", "value"},
	"config.update_config":    {"file_name", "yaml_contents"},
	"config.values":           {},
	"error.error":             {"name", "message"},
	"file_roots.find":         {"path", "saltenv"},
	"file_roots.list_env":     {"saltenv"},
	"file_roots.list_roots":   {},
	"file_roots.read":         {"path", "saltenv"},
	"file_roots.write":        {"data", "path", "saltenv", "index"},
	"key.accept":              {"match", "include_rejected", "include_denied"},
	"key.accept_dict":         {"match", "include_rejected", "include_denied"},
	"key.delete":              {"match"},
	"key.delete_dict":         {"match"},
	"key.finger":              {"match", "hash_type"},
	"key.finger_master":       {"hash_type"},
	"key.gen":                 {"id_", "keysize"},
	"key.gen_accept":          {"id_", "keysize", "force"},
	"key.gen_keys":            {"keydir", "keyname", "keysize", "user"},
	"key.gen_signature":       {"priv", "pub", "signature_path", "auto_create", "keysize"},
	"key.list":                {"match"},
	"key.list_all":            {},
	"key.master_key_str":      {},
	"key.name_match":          {"match"},
	"key.print":               {"match"},
	"key.reject":              {"match", "include_accepted", "include_denied"},
	"key.reject_dict":         {"match", "include_accepted", "include_denied"},
	"minions.connected":       {},
	"pillar_roots.find":       {"path", "saltenv"},
	"pillar_roots.list_env":   {"saltenv"},
	"pillar_roots.list_roots": {},
	"pillar_roots.read":       {"path", "saltenv"},
	"pillar_roots.write":      {"data", "path", "saltenv", "index"},
}
