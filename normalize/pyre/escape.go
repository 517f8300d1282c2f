package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

const octalDigits = "01234567"

// escape reads what follows a backslash outside a class.
func (t *translator) escape() piece {
	start := t.pos - 1
	word := "[" + t.category('w') + "]"
	switch {
	case t.skip("A"):
		return piece{text: `\A`, anchor: true}
	case t.skip("Z"):
		return piece{text: `\z`, anchor: true}
	case t.skip("b"):
		return piece{text: fmt.Sprintf(`(?:(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s))`, word), anchor: true}
	case t.skip("B"): // Python finds no non-boundary in the empty string.
		return piece{text: fmt.Sprintf(`(?!\A\z)(?:(?<=%[1]s)(?=%[1]s)|(?<!%[1]s)(?!%[1]s))`, word), anchor: true}
	case t.at(categoryLetters):
		return character(t.categoryEscape())
	case t.at("123456789"):
		// Three octal digits are a character; fewer name a group.
		if len(t.take(octalDigits, 3)) < 3 {
			t.pos = start + 1
			number, _ := strconv.Atoi(t.take(decimalDigits, 2))
			return t.reference(start, number)
		}
		t.pos = start + 1
	}
	return t.literal(t.escapedCharacter())
}

// escapedCharacter reads an escape that stands for one character.
func (t *translator) escapedCharacter() rune {
	start := t.pos - 1
	if t.done() {
		t.fail(start, "bad escape (end of pattern)")
		return 0
	}
	if t.at(octalDigits) {
		code, err := strconv.ParseUint(t.take(octalDigits, 3), 8, 8)
		if err != nil {
			t.fail(start, "octal escape value outside of range 0-0o377")
		}
		return rune(uint8(code))
	}
	c := t.src[t.pos]
	t.pos++
	if i := strings.IndexRune("abfnrtv", c); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	if i := strings.IndexRune("xuU", c); i >= 0 {
		return t.hexCharacter(start, 2<<i) // \x takes 2 digits, \u takes 4 and \U takes 8.
	}
	if c == 'N' && t.skip("{") {
		return t.namedCharacter(start)
	}
	if asciiAlphanumeric(c) {
		t.fail(start, `bad escape \%c`, c)
	}
	return c
}

func asciiAlphanumeric(c rune) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

func (t *translator) hexCharacter(start, width int) rune {
	digits := t.take("0123456789abcdefABCDEF", width)
	code, err := strconv.ParseInt(digits, 16, 32)
	if err != nil || len(digits) < width || code > unicode.MaxRune {
		t.fail(start, "incomplete or bad escape")
		return 0
	}
	return rune(code)
}

var runesByName = sync.OnceValue(func() map[string]rune {
	byName := map[string]rune{}
	for r := range unicode.MaxRune {
		if name := runenames.Name(r); name != "" && name[0] != '<' {
			byName[name] = r
		}
	}
	return byName
})

func (t *translator) namedCharacter(start int) rune {
	name, _ := t.until("}")
	r, known := runesByName()[strings.ToUpper(name)]
	if !known {
		t.fail(start, "undefined character name %q", name)
	}
	return r
}
