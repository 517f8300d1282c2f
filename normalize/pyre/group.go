package pyre

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// group reads what follows an opening parenthesis.
func (t *translator) group() piece {
	start := t.pos - 1
	t.depth++
	defer func() { t.depth-- }()
	switch {
	case t.depth > MaxDepth:
		return t.fail(start, "groups nested more than %d deep", MaxDepth)
	case !t.skip("?"):
		return t.capture(start)
	case t.skip("P<"):
		name := t.name(">")
		if t.names[name] != 0 {
			return t.fail(start, "redefinition of group name %q", name)
		}
		t.names[name] = len(t.groups) + 1
		return t.capture(start)
	case t.skip("P="):
		return t.reference(start, t.names[t.name(")")])
	case t.skip(">"):
		return t.enclose(start, "(?>")
	case t.skip("="), t.skip("!"):
		return piece{text: t.enclose(start, string(t.src[start:t.pos])).text}
	case t.skip("<="), t.skip("<!"):
		return t.lookBehind(start)
	case t.skip("("):
		return t.conditional(start)
	}
	return t.scopedFlags(start)
}

// enclose reads a group's body and its closing parenthesis.
func (t *translator) enclose(start int, opening string) piece {
	body := t.alternatives()
	t.closeGroup(start)
	body.text = opening + body.text + ")"
	return body
}

func (t *translator) closeGroup(start int) {
	if !t.skip(")") {
		t.fail(start, "missing ), unterminated subpattern")
	}
}

// capture drops a group's name: regexp2 numbers named groups after the others.
func (t *translator) capture(start int) piece {
	t.groups = append(t.groups, nil)
	index := len(t.groups) - 1
	group := t.enclose(start, "(")
	t.groups[index] = &group
	return group
}

func (t *translator) name(end string) string {
	start := t.pos
	name, _ := t.until(end)
	if !identifier(name) {
		t.fail(start, "bad or unterminated group name")
	}
	return name
}

func identifier(name string) bool {
	for i, r := range name {
		starts := r == '_' || unicode.In(r, unicode.L, unicode.Nl)
		if !starts && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			return false
		}
	}
	return name != ""
}

func (t *translator) reference(start, number int) piece {
	group := t.closedGroup(start, number)
	group.text = fmt.Sprintf(`\k<%d>`, number)
	if t.flags&ignoreCase != 0 {
		group.text = "(?i:" + group.text + ")"
	}
	return group
}

func (t *translator) closedGroup(start, number int) piece {
	switch {
	case number < 1 || number > len(t.groups):
		return t.fail(start, "invalid group reference")
	case t.groups[number-1] == nil:
		return t.fail(start, "cannot refer to an open group")
	case t.behind != 0 && number >= t.behind:
		return t.fail(start, "cannot refer to a group defined in the same look-behind")
	}
	return *t.groups[number-1]
}

func (t *translator) lookBehind(start int) piece {
	if t.behind == 0 {
		t.behind = len(t.groups) + 1
		defer func() { t.behind = 0 }()
	}
	body := t.enclose(start, string(t.src[start:t.pos]))
	if body.least != body.most {
		return t.fail(start, "look-behind requires fixed-width pattern")
	}
	return piece{text: body.text}
}

// conditional reads the rest of (?(group)yes|no).
func (t *translator) conditional(start int) piece {
	name, _ := t.until(")")
	number := t.names[name]
	if !identifier(name) {
		number, _ = strconv.Atoi(strings.TrimSpace(name))
	}
	if number < 1 {
		return t.fail(start, "invalid group reference")
	}
	if t.behind != 0 {
		t.closedGroup(start, number)
	}
	t.lastTested = max(t.lastTested, number)
	yes, no := t.sequence(false), piece{}
	if t.skip("|") {
		no = t.sequence(false)
	}
	if t.at("|") {
		return t.fail(t.pos, "conditional backref with more than two branches")
	}
	t.closeGroup(start)
	return piece{
		text:  fmt.Sprintf("(?(%d)%s|%s)", number, yes.text, no.text),
		least: min(yes.least, no.least), most: max(yes.most, no.most),
	}
}
