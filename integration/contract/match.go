package contract

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// blanks turns the placeholders that may stand inside a text into regular expressions.
var blanks = strings.NewReplacer(
	"<text>", `.*`,
	"<jid>", `\d{20}(_\d+)?`,
	"<token>", `[\w.~-]{20,}`,
	"<stamp>", `\d{4}(-\d\d){2}T\d\d(:\d\d){2}(\.\d+)?`,
	"<starttime>", `\d{4}, \p{Lu}\p{Ll}{2} \d\d \d\d(:\d\d){2}\.\d{6}`,
	"<fingerprint>", `([\da-f]{2}:){31}[\da-f]{2}`,
)

// Match says where a value departs from a pattern, if it does.
//
// In a text, <text>, <jid>, <token>, <stamp>, <starttime> and <fingerprint> stand for any such. A whole value can be
// <any>, <int>, <number>, <epoch> (about now) or <object>. In an object, the value <absent> forbids its key, and
// the key <more> allows further ones. An object of the single key <one-of>, <unordered> or <includes> applies that
// to a list of patterns.
func Match(pattern, got any) error {
	ok := false
	switch pattern := pattern.(type) {
	case string:
		ok = matchesText(pattern, got)
	case *value.Map:
		if object, isObject := got.(*value.Map); isObject && !isChoice(pattern) {
			return matchFields(pattern, object)
		}
		ok = matchesChoice(pattern, got)
	case []any:
		if list, isList := got.([]any); isList && len(list) == len(pattern) {
			return matchItems(pattern, list)
		}
	default:
		ok = value.Equal(pattern, got)
	}
	if !ok {
		return fmt.Errorf("got %.300s, want %.300s", value.Repr(got), value.Repr(pattern))
	}
	return nil
}

func fits(pattern, got any) bool { return Match(pattern, got) == nil }

func matchesText(pattern string, got any) bool {
	number, isNumber := value.Number(got)
	switch pattern {
	case "<any>":
		return true
	case "<number>":
		return isNumber
	case "<epoch>":
		return isNumber && math.Abs(number-float64(time.Now().Unix())) < (48*time.Hour).Seconds()
	case "<int>":
		_, ok := got.(int64)
		return ok
	case "<object>":
		_, ok := got.(*value.Map)
		return ok
	}
	text, isText := got.(string)
	if !strings.Contains(pattern, "<") {
		return isText && text == pattern
	}
	return isText && regexp.MustCompile(`(?s)^`+blanks.Replace(regexp.QuoteMeta(pattern))+`$`).MatchString(text)
}

func isChoice(pattern *value.Map) bool {
	return pattern.Has("<one-of>") || pattern.Has("<unordered>") || pattern.Has("<includes>")
}

func matchesChoice(pattern *value.Map, got any) bool {
	list, isList := got.([]any)
	switch {
	case pattern.Has("<unordered>"):
		return isList && len(list) == len(pattern.List("<unordered>")) && includes(list, pattern.List("<unordered>"))
	case pattern.Has("<includes>"):
		return isList && includes(list, pattern.List("<includes>"))
	}
	return slices.ContainsFunc(pattern.List("<one-of>"), func(choice any) bool { return fits(choice, got) })
}

// includes reports whether each pattern fits a different item.
func includes(items, patterns []any) bool {
	if len(patterns) == 0 {
		return true
	}
	for i, item := range items {
		if fits(patterns[0], item) && includes(slices.Concat(items[:i], items[i+1:]), patterns[1:]) {
			return true
		}
	}
	return false
}

func matchItems(patterns, items []any) error {
	for i, pattern := range patterns {
		if err := Match(pattern, items[i]); err != nil {
			return fmt.Errorf("[%d] %w", i, err)
		}
	}
	return nil
}

func matchFields(pattern, object *value.Map) error {
	unclaimed := object.Clone()
	for key, want := range pattern.Named() {
		got, present := unclaimed.Lookup(key)
		switch {
		case key == "<more>", want == "<absent>" && !present:
			continue
		case !present:
			return fmt.Errorf("no %q in %.300s", key, value.Repr(object))
		}
		if err := Match(want, got); err != nil {
			return fmt.Errorf("[%q] %w", key, err)
		}
		unclaimed.Delete(key)
	}
	if unclaimed.Len() > 0 && !pattern.Has("<more>") {
		return fmt.Errorf("got also %.300s", value.Repr(unclaimed))
	}
	return nil
}
