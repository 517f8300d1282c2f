package pyre

import "strings"

// flags holds one bit for each letter of flagLetters.
type flags uint8

const flagLetters = "imsxau"

const (
	ignoreCase flags = 1 << iota
	multiline
	dotAll
	verbose
	asciiOnly
	unicodeAware

	charsets = asciiOnly | unicodeAware
)

func (f flags) choose(flag flags, set, unset string) string {
	if f&flag != 0 {
		return set
	}
	return unset
}

func (t *translator) flagRun() (f flags) {
	for _, letter := range t.take(flagLetters, MaxLength) {
		f |= 1 << strings.IndexRune(flagLetters, letter)
	}
	return f
}

// globalFlags reads a group such as (?i), if one comes next.
func (t *translator) globalFlags(allowed bool) bool {
	start := t.pos
	if !t.skip("(?") {
		return false
	}
	on := t.flagRun()
	if on == 0 || !t.skip(")") {
		t.pos = start
		return false
	}
	t.flags |= on
	if !allowed {
		t.fail(start, "global flags not at the start of the expression")
	} else if t.flags&charsets == charsets {
		t.fail(start, "flags 'a' and 'u' are incompatible")
	}
	return true
}

// scopedFlags reads the rest of a group such as (?i-s:...) or (?:...).
func (t *translator) scopedFlags(start int) piece {
	on := t.flagRun()
	var off flags
	if t.skip("-") {
		off = t.flagRun()
		if off == 0 {
			return t.fail(t.pos, "missing flag")
		}
	}
	switch {
	case !t.skip(":"):
		return t.fail(start, "unknown extension or flag")
	case on&off != 0 || off&charsets != 0 || on&charsets == charsets:
		return t.fail(start, "bad inline flags")
	case on&charsets != 0:
		off |= charsets
	}
	outer := t.flags
	t.flags = t.flags&^off | on
	inner := t.enclose(start, "(?:")
	t.flags = outer
	return inner
}
