// Package wildcard reads what people type into a filter: * stands for any text, and letter case does not count.
package wildcard

import (
	"strings"
	"unicode"
)

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`)

// Like gives the pattern for the SQL condition LOWER(column) LIKE pattern ESCAPE '\'.
// It changes only the letters that LOWER does in both databases.
func Like(pattern string) string {
	return likeEscapes.Replace(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, pattern))
}

// Whole gives a test of whether all of a text fits the pattern.
func Whole(pattern string) func(text string) bool {
	parts := strings.Split(strings.ToLower(pattern), "*")
	return func(text string) bool {
		rest, fits := strings.CutPrefix(strings.ToLower(text), parts[0])
		if len(parts) == 1 {
			return fits && rest == ""
		}
		for i := 1; fits && i < len(parts)-1; i++ {
			_, rest, fits = strings.Cut(rest, parts[i])
		}
		return fits && strings.HasSuffix(rest, parts[len(parts)-1])
	}
}

// Part gives a test of whether some part of a text fits the pattern. Spaces around the pattern do not count.
func Part(pattern string) func(text string) bool {
	pattern = strings.TrimSpace(pattern)
	if pattern == "" {
		return func(string) bool { return true }
	}
	return Whole("*" + pattern + "*")
}
