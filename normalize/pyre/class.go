package pyre

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const categoryLetters = "dDsSwW"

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
	class.WriteByte(']')
	if t.flags&(ignoreCase|asciiOnly) == ignoreCase {
		return "(?i:" + class.String() + ")"
	}
	return class.String()
}

// otherCases gives what ignoring case adds to s beyond regexp2's own folding.
func (t *translator) otherCases(s span) string {
	if t.flags&ignoreCase == 0 {
		return ""
	}
	if t.flags&asciiOnly == 0 {
		// Python holds the Turkish forms of I equal to the plain ones.
		if strings.ContainsFunc("iIİı", s.contains) {
			return "iIİı"
		}
		return ""
	}
	var others []rune
	for c := s.low; c <= min(s.high, utf8.RuneSelf-1); c++ {
		if unicode.IsLetter(c) {
			others = append(others, unicode.ToLower(c), unicode.ToUpper(c))
		}
	}
	return string(others)
}
