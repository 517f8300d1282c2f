package tree

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

var protocol = regexp.MustCompile(`^[^:/]+://`)

// Mountpoint reads a mountpoint setting, such as salt://a/b, as a path.
func Mountpoint(setting string) string {
	return strings.TrimPrefix(path.Clean("/"+protocol.ReplaceAllString(setting, "")), "/")
}

// Texts reads a setting that holds a list of texts, or one alone.
func Texts(setting any) []string {
	list, isList := setting.([]any)
	if !isList && value.Truthy(setting) {
		list = []any{setting}
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = value.Str(item)
	}
	return texts
}

// Exposure applies a whitelist and a blacklist. Each of their items is a glob, and also a regular expression
// for the whole name.
func Exposure(whitelist, blacklist []string) func(name string) bool {
	white, black := anyOf(whitelist), anyOf(blacklist)
	return func(name string) bool { return !black(name) && (len(whitelist) == 0 || white(name)) }
}

func anyOf(patterns []string) func(name string) bool {
	anchored := make([]string, len(patterns))
	for i, pattern := range patterns {
		anchored[i] = `\A` + pattern + `\Z`
	}
	return Matcher(anchored, (*pyre.Regexp).Match, patterns)
}

// Matcher tests a name against globs, and against regular expressions by the given method. As in Salt, an invalid
// expression is dropped. One that takes too long counts as a match.
func Matcher(expressions []string, method func(*pyre.Regexp, string) (bool, error), globs []string) func(name string) bool {
	var tests []func(string) bool
	for _, glob := range globs {
		tests = append(tests, pyre.CompileGlob(glob).Match)
	}
	for _, expression := range expressions {
		if compiled, err := pyre.Compile(expression); err == nil {
			tests = append(tests, func(name string) bool {
				matched, err := method(compiled, name)
				return matched || err != nil
			})
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(tests, func(test func(string) bool) bool { return test(name) })
	}
}
