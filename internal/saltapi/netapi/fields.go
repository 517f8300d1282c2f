package netapi

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// AsList lets a single argument stand for a list of one, as salt-api does. Even null is one argument.
func AsList(arg any) []any {
	if list, ok := arg.([]any); ok {
		return list
	}
	return []any{arg}
}

func arguments(low *value.Map) []any {
	if arg, given := low.Lookup("arg"); given {
		return AsList(arg)
	}
	return nil
}

var functionName = regexp.MustCompile(`^[\pL\w-]+\.[\pL\w]+$`)

// masterFunction reads the function of a runner or wheel call, and checks its kwarg.
func masterFunction(low *value.Map) (string, error) {
	if kwarg := low.Get("kwarg"); value.Truthy(kwarg) && low.Map("kwarg") == nil {
		return "", api.InvalidRequest.Errorf("The field 'kwarg' must be an object")
	}
	fun := low.Text("fun")
	if !functionName.MatchString(fun) {
		return "", api.InvalidRequest.Errorf("The field 'fun' must name one function, as module.function")
	}
	return fun, nil
}

// without gives a copy of m that lacks some keys.
func without(m *value.Map, names ...string) *value.Map {
	kept := value.NewMap()
	for _, e := range m.Entries() {
		if name, named := e.Key.(string); !named || !slices.Contains(names, name) {
			kept.Append(e.Key, e.Value)
		}
	}
	return kept
}

// merge sets the entries of each later map in a copy of the first.
func merge(first *value.Map, later ...*value.Map) *value.Map {
	merged := first.Clone()
	for _, m := range later {
		for key, v := range m.All() {
			merged.Set(key, v)
		}
	}
	return merged
}

// number also reads text, as every field of a form is text.
func number(v any) (float64, bool) {
	if text, ok := v.(string); ok {
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return n, err == nil && !math.IsNaN(n)
	}
	n, ok := value.Number(v)
	return n, ok && !math.IsNaN(n)
}

// longestWait keeps a wait within what a Duration holds.
const longestWait = 10 * 365 * 24 * time.Hour

// seconds gives zero, which means the default, for what is no positive number. Salt falls back likewise.
func seconds(v any) time.Duration {
	n, ok := number(v)
	if !ok || n <= 0 {
		return 0
	}
	return time.Duration(min(n, longestWait.Seconds()) * float64(time.Second))
}

// firstGiven gives the first value that is not null.
func firstGiven(values ...any) any {
	for _, v := range values {
		if v != nil {
			return v
		}
	}
	return nil
}
