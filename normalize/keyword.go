package normalize

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
)

// TargetType resolves the three keywords that name a target's type. An empty
// one is absent, and the result is empty if all are. Two that name different
// types are an api.InvalidTarget.
//
// The type comes back as it was written, which is what Salt's client would
// send. target.Parse then gives `Grain` or `grain-pcre` Salt's spelling.
func TargetType(tgtType, exprForm, match string) (string, error) {
	type keyword struct{ name, value string }
	var chosen keyword
	for _, k := range []keyword{{"tgt_type", tgtType}, {"expr_form", exprForm}, {"match", match}} {
		switch {
		case k.value == "":
		case chosen.value == "":
			chosen = k
		case target.Spelling(k.value) != target.Spelling(chosen.value):
			return "", api.InvalidTarget.Errorf(
				"%s is %.40q but %s is %.40q: they are one setting, so give one of them",
				chosen.name, chosen.value, k.name, k.value)
		}
	}
	return chosen.value, nil
}
