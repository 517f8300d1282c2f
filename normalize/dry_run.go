package normalize

import (
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// testPositions gives the place of the parameter "test", in the state functions that take it by position too.
var testPositions = map[string]int{
	"state.highstate": 0, "state.sls": 1, "state.high": 1, "state.top": 1, "state.sls_id": 2, "state.single": 2,
	"state.orchestrate": 2, "state.pkg": 3,
}

// Test reports whether the job asked for a dry run.
func (l Load) Test() bool {
	fun := l.function()
	if !runsStates(l) || fun == "state.test" {
		return fun == "state.test"
	}
	if l.Kind == api.KindRunner {
		if fun == "state.orchestrate_single" || fun == "state.orchestrate_high" {
			return false // These take the argument, and apply their states all the same.
		}
		fun = "state.orchestrate"
	}
	position, ok := testPositions[fun]
	if !ok {
		position = -1
	}
	// Salt takes any value but None and False for a yes: also 0, and the text "False".
	test, _ := l.received("test", position)
	if test != nil {
		return test != false
	}
	return l.testInOtherCase()
}

// testInOtherCase reports whether a keyword such as Test=True is on, which Salt accepts too.
func (l Load) testInOtherCase() bool {
	_, keywords := l.split()
	for name := range keywords.Named() {
		if !strings.EqualFold(name, "test") {
			continue
		}
		v, _ := l.received(name, -1)
		if isTrue(v) {
			return true
		}
	}
	return false
}

// isTrue is salt.utils.data.is_true.
func isTrue(v any) bool {
	text := value.Str(v)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number > 0
	}
	if _, isText := v.(string); isText {
		return strings.EqualFold(text, "true")
	}
	return value.Truthy(v)
}
