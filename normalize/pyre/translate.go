package pyre

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// unbounded stands for a width or a repeat count without a limit.
const unbounded = math.MaxInt32

const decimalDigits = "0123456789"

// A piece is part of a pattern, rewritten in regexp2's dialect. Flags are
// already applied, and every literal is escaped, so that nothing in it means
// something that it would not mean to Python.
type piece struct {
	text string
	// least and most bound the number of characters that it matches.
	least, most int
	// anchor and repeated mark the pieces that may not take a quantifier.
	anchor, repeated bool
}

func character(text string) piece { return piece{text: text, least: 1, most: 1} }

// A translator reads a pattern once, from left to right. The first fault
// sticks and moves it to the end, so that callers need not check each step.
type translator struct {
	src   []rune
	pos   int
	err   *SyntaxError
	flags flags
	depth int

	// groups holds each capturing group once it is closed, from number 1.
	groups []*piece
	names  map[string]int
	// behind is the first group number inside the enclosing look-behind, or 0.
	behind int
	// lastTested is the highest group number that a conditional names.
	lastTested int
}

func translate(pattern string) (string, error) {
	t := &translator{src: []rune(pattern), names: map[string]int{}}
	whole := t.alternatives()
	if !t.done() {
		t.fail(t.pos, "unbalanced parenthesis")
	}
	if t.lastTested > len(t.groups) {
		t.fail(0, "invalid group reference %d", t.lastTested)
	}
	if t.err != nil {
		return "", t.err
	}
	return whole.text, nil
}

func (t *translator) fail(offset int, format string, args ...any) piece {
	if t.err == nil {
		t.err = &SyntaxError{Reason: fmt.Sprintf(format, args...), Offset: offset}
	}
	t.pos = len(t.src)
	return piece{}
}

func (t *translator) done() bool { return t.pos >= len(t.src) }

// at reports whether the next character is one of set.
func (t *translator) at(set string) bool {
	return !t.done() && strings.ContainsRune(set, t.src[t.pos])
}

// skip consumes the ASCII text prefix if it comes next.
func (t *translator) skip(prefix string) bool {
	end := t.pos + len(prefix)
	if end > len(t.src) || string(t.src[t.pos:end]) != prefix {
		return false
	}
	t.pos = end
	return true
}

// take consumes up to limit characters of set.
func (t *translator) take(set string, limit int) string {
	start := t.pos
	for t.pos-start < limit && t.at(set) {
		t.pos++
	}
	return string(t.src[start:t.pos])
}

// until consumes the text up to an unescaped end, and end itself.
func (t *translator) until(end string) (text string, found bool) {
	for start := t.pos; !t.done(); t.pos++ {
		if t.skip(end) {
			return string(t.src[start : t.pos-1]), true
		}
		if t.at(`\`) {
			t.pos++
		}
	}
	if t.pos > len(t.src) {
		t.fail(len(t.src)-1, "bad escape (end of pattern)")
	}
	return "", false
}

func (t *translator) alternatives() piece {
	whole := t.sequence(t.depth == 0)
	branches := []string{whole.text}
	for t.skip("|") {
		branch := t.sequence(false)
		branches = append(branches, branch.text)
		whole.least, whole.most = min(whole.least, branch.least), max(whole.most, branch.most)
	}
	whole.text = strings.Join(branches, "|")
	return whole
}

// sequence reads one branch. Only the first may start with global flags.
func (t *translator) sequence(first bool) piece {
	var pieces []piece
	for !t.done() && !t.at("|)") {
		start := t.pos
		if t.comment() || t.globalFlags(first && len(pieces) == 0) {
			continue
		}
		least, most, quantified := t.quantifier()
		switch last := len(pieces) - 1; {
		case !quantified:
			pieces = append(pieces, t.atom())
		case last < 0 || pieces[last].anchor:
			t.fail(start, "nothing to repeat")
		case pieces[last].repeated:
			t.fail(start, "multiple repeat")
		default:
			pieces[last] = t.repeat(pieces[last], least, most)
		}
	}
	var whole piece
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
		whole.least = capped(int64(whole.least) + int64(p.least))
		whole.most = capped(int64(whole.most) + int64(p.most))
	}
	whole.text = text.String()
	return whole
}

func capped(n int64) int { return int(min(n, unbounded)) }

func (t *translator) comment() bool {
	start := t.pos
	switch {
	case t.skip("(?#"):
		if _, closed := t.until(")"); !closed {
			t.fail(start, "missing ), unterminated comment")
		}
	case t.flags&verbose == 0:
	case t.skip("#"):
		t.until("\n")
	default:
		t.take(" \t\n\r\v\f", 1)
	}
	return t.pos > start
}

// quantifier reads a repeat count. A brace that starts none is a literal.
func (t *translator) quantifier() (least, most int, ok bool) {
	start := t.pos
	switch {
	case t.skip("*"):
		return 0, unbounded, true
	case t.skip("+"):
		return 1, unbounded, true
	case t.skip("?"):
		return 0, 1, true
	case !t.skip("{"):
		return 0, 0, false
	}
	low := t.take(decimalDigits, MaxLength)
	high := low
	ranged := t.skip(",")
	if ranged {
		high = t.take(decimalDigits, MaxLength)
	}
	if low == "" && !ranged || !t.skip("}") {
		t.pos = start
		return 0, 0, false
	}
	least, most = t.count(low, 0), t.count(high, unbounded)
	if most < least {
		t.fail(start, "min repeat greater than max repeat")
	}
	return least, most, true
}

func (t *translator) count(digits string, absent int) int {
	if digits == "" {
		return absent
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n >= math.MaxUint32 {
		t.fail(t.pos, "the repetition number is too large")
	}
	return int(min(n, unbounded-1))
}

func (t *translator) repeat(p piece, least, most int) piece {
	limit := strconv.Itoa(most)
	if most == unbounded {
		limit = ""
	}
	text := fmt.Sprintf("(?:%s){%d,%s}", p.text, least, limit)
	if t.skip("?") {
		text += "?"
	} else if t.skip("+") {
		text = "(?>" + text + ")"
	}
	return piece{
		text: text, repeated: true,
		least: capped(int64(p.least) * int64(least)), most: capped(int64(p.most) * int64(most)),
	}
}

func (t *translator) atom() piece {
	c := t.src[t.pos]
	t.pos++
	switch c {
	case '(':
		return t.group()
	case '[':
		return t.class()
	case '\\':
		return t.escape()
	case '.':
		return character(t.flags.choose(dotAll, `[\s\S]`, `[^\n]`))
	case '^':
		return piece{text: t.flags.choose(multiline, `(?m:^)`, `\A`), anchor: true}
	case '$':
		return piece{text: t.flags.choose(multiline, `(?m:$)`, `\Z`), anchor: true}
	}
	return t.literal(c)
}
