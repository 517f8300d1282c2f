package pyre

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const categoryLetters = "dDsSwW"

// formsOfI are all equal to Python when it ignores case.
const formsOfI = "iIİı"

// A span is a range of characters, both ends included.
type span struct{ low, high rune }

func (s span) contains(r rune) bool { return s.low <= r && r <= s.high }

// category gives the members of \d, \s or \w, which regexp2 defines otherwise.
func (t *translator) category(letter rune) string {
	switch letter {
	case 'd':
		return t.flags.choose(asciiOnly, `0-9`, `\p{Nd}`)
	case 's':
		return t.flags.choose(asciiOnly, `\t-\r `, `\t-\r\x1c-\x1f\x85\p{Z}`)
	}
	return t.flags.choose(asciiOnly, `0-9A-Za-z_`, `\p{L}\p{N}_`)
}

// categoryEscape reads one of categoryLetters.
func (t *translator) categoryEscape() string {
	letter := t.src[t.pos]
	t.pos++
	if unicode.IsUpper(letter) {
		return "[^" + t.category(unicode.ToLower(letter)) + "]"
	}
	return "[" + t.category(letter) + "]"
}

func (t *translator) literal(c rune) piece {
	if t.flags&ignoreCase != 0 {
		return character(t.set([]span{{c, c}}, false))
	}
	return character(quote(c))
}

func quote(c rune) string {
	if asciiAlphanumeric(c) {
		return string(c)
	}
	return fmt.Sprintf(`\x{%x}`, c)
}

// class reads what follows an opening bracket.
func (t *translator) class() piece {
	start := t.pos - 1
	negated := t.skip("^")
	var spans []span
	var choices []string
	for first := t.pos; t.pos == first || !t.skip("]"); {
		if t.done() {
			return t.fail(start, "unterminated character set")
		}
		if s, category := t.classItem(); category != "" {
			choices = append(choices, category)
		} else {
			spans = append(spans, s)
		}
	}
	if len(choices) == 0 {
		return character(t.set(spans, negated))
	}
	if len(spans) > 0 {
		choices = append(choices, t.set(spans, false))
	}
	if negated {
		return character(`(?:(?!` + strings.Join(choices, "|") + `)[\s\S])`)
	}
	return character("(?>" + strings.Join(choices, "|") + ")")
}

// classItem reads a character, a range or a category.
func (t *translator) classItem() (s span, category string) {
	start := t.pos
	low, category := t.classMember()
	if !t.at("-") || t.pos+1 == len(t.src) || t.src[t.pos+1] == ']' {
		return span{low, low}, category
	}
	t.pos++
	high, highCategory := t.classMember()
	if category != "" || highCategory != "" || high < low {
		t.fail(start, "bad character range %s", string(t.src[start:t.pos]))
	}
	return span{low, high}, ""
}

func (t *translator) classMember() (c rune, category string) {
	switch {
	case !t.skip(`\`):
		t.pos++
		return t.src[t.pos-1], ""
	case t.at(categoryLetters):
		return 0, t.categoryEscape()
	}
	return t.escapedCharacter(), ""
}

// set writes spans as a class, under the flags in force.
func (t *translator) set(spans []span, negated bool) string {
	var class strings.Builder
	class.WriteByte('[')
	if negated {
		class.WriteByte('^')
	}
	for _, s := range spans {
		class.WriteString(quote(s.low) + "-" + quote(s.high))
		class.WriteString(t.otherCases(s))
	}
	return class.String() + "]"
}

// cased lists, in order, the characters that have another case.
var cased = sync.OnceValue(func() (runes []rune) {
	for r := range rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi + 1) {
		if unicode.SimpleFold(r) != r {
			runes = append(runes, r)
		}
	}
	return runes
})

// otherCases gives what ignoring case adds to s. regexp2's own folding visits
// every character of a range, which takes seconds for wide ones.
func (t *translator) otherCases(s span) string {
	if t.flags&ignoreCase == 0 {
		return ""
	}
	var others []rune
	limit := rune(unicode.MaxRune)
	if t.flags&asciiOnly != 0 {
		limit = unicode.MaxASCII
	} else if strings.ContainsFunc(formsOfI, s.contains) {
		others = []rune(formsOfI)
	}
	from, _ := slices.BinarySearch(cased(), s.low)
	for _, r := range cased()[from:] {
		if r > min(s.high, limit) {
			break
		}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if other <= limit && !s.contains(other) {
				others = append(others, other)
			}
		}
	}
	return string(others)
}
