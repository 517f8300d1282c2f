package target

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/saltgate/saltgate/normalize/spelling"
)

// maxRespelt bounds the words of one pattern that are looked up.
const maxRespelt = 3

// nearestName gives the name that is nearest to what was typed, or "". It is sure to be the one that was meant only
// if no other is as near, and if the two do not differ as the names of two machines do: web1 and web2, db1 and lb1.
func nearestName(typed string, names []string) (nearest string, sure bool) {
	// An id is often typed without its domain, or with one that it does not have.
	found := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !hasDomain(name, typed) && !hasDomain(typed, name)
	})
	if len(found) > 0 {
		return found[0], len(found) == 1
	}
	found = spelling.AllNearest(typed, names)
	if len(found) == 0 || found[0] == typed {
		return "", false
	}
	nearest = found[0]
	sameLetters := strings.EqualFold(typed, nearest) || spelling.Swapped(typed, nearest)
	isLong := length(only(unicode.IsLetter, typed)) > 2
	sameNumber := only(unicode.IsDigit, typed) == only(unicode.IsDigit, nearest)
	return nearest, len(found) == 1 && sameNumber && (isLong || sameLetters)
}

// hasDomain reports whether a name is a host's name and a domain.
func hasDomain(name, host string) bool {
	rest, ok := strings.CutPrefix(name, host)
	return ok && len(rest) > 1 && rest[0] == '.' && unicode.IsLetter(rune(rest[1]))
}

func only(keep func(rune) bool, text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !keep(r) }), "")
}

// patternPart is an escape or a class of a glob or a regular expression, or else a word in one.
var patternPart = regexp.MustCompile(`\\.|\[[^\]]*\]|\pL{2,}`)

// respelt replaces the words of a pattern that are in none of the names by the nearest that are.
// It gives "" if that changes nothing.
func respelt(pattern string, names []string) (fixed string, sure bool) {
	known := map[string]bool{}
	for _, name := range names {
		for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			known[word] = true
		}
	}
	words := slices.Sorted(maps.Keys(known))
	all := strings.Join(words, " ")
	lookups := 0
	sure = true
	fixed = patternPart.ReplaceAllStringFunc(pattern, func(part string) string {
		if part[0] == '\\' || part[0] == '[' || lookups == maxRespelt || strings.Contains(all, part) {
			return part
		}
		lookups++
		nearest, sureOfPart := nearestName(part, words)
		if nearest == "" {
			return part
		}
		sure = sure && sureOfPart
		return nearest
	})
	if fixed == pattern {
		return "", false
	}
	return fixed, sure
}
