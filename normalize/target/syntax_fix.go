package target

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/spelling"
)

// A fix is a guess at what was meant. Where two guesses would select other minions, there is none.

// foreignOperators maps other languages' operators to Salt's.
var foreignOperators = map[string]string{
	"and": "and", "&&": "and", "&": "and",
	"or": "or", "||": "or", "|": "or",
	"not": "not", "!": "not",
}

const knownOperators = "`%.40s` is not an operator: Salt knows only `and`, `or` and `not`, in lower case"

// missingOperator describes the next word, which directly follows an operand.
func (p *parser) missingOperator() *fault {
	if f := p.foreignOperator(); f != nil {
		return f
	}
	if f := p.misspeltOperator(); f != nil {
		return f
	}
	before, w := p.words[p.next-1], p.words[p.next]
	if f := splitTerm(before, w); f != nil {
		return f
	}
	blamed := w
	if before.span != w.span {
		blamed.group = "" // The mistake is before the nodegroup, and not in it.
	}
	f := blamed.fault("`and` or `or` is missing between `%.40s` and `%.40s`", before.seenFrom(w), w.seenFrom(before))
	if meant := p.likelyOperator(); meant != "" && before.end < w.start {
		f.fix = []edit{{span{w.start, w.start}, meant + " "}}
	}
	return f
}

// foreignOperator blames a word such as AND or &&. Its fix replaces them all.
func (p *parser) foreignOperator() *fault {
	for _, suspect := range []word{p.words[p.next], p.words[p.next-1]} {
		if foreignOperators[strings.ToLower(suspect.text)] == "" {
			continue
		}
		f := suspect.fault(knownOperators, suspect.text)
		for _, w := range p.words {
			if meant := foreignOperators[strings.ToLower(w.text)]; meant != "" && suspect.group == "" {
				f.fix = append(f.fix, w.rewrite(meant)...)
			}
		}
		return f
	}
	return nil
}

// misspeltOperator blames a word such as `adn`.
func (p *parser) misspeltOperator() *fault {
	before, w := p.words[p.next-1], p.words[p.next]
	if nearOperator(before.text) == "not" {
		return before.fault(knownOperators, before.text).fixedBy(before.rewrite("not"))
	}
	meant := nearOperator(w.text)
	if meant == "" {
		return nil
	}
	f := w.fault(knownOperators, w.text)
	termFollows := p.next+1 < len(p.words) && !slices.Contains([]string{"and", "or", ")"}, p.words[p.next+1].text)
	switch {
	case !termFollows, slices.Contains([]string{"nand", "nor", "xor"}, strings.ToLower(w.text)):
	case meant == "not":
		f.fix = w.rewrite("and not")
	default:
		f.fix = w.rewrite(meant)
	}
	return f
}

// nearOperator gives the operator of which a word is a slip, or "". A word such as End is rather part of a name.
func nearOperator(text string) string {
	meant := spelling.Nearest(text, []string{"and", "or", "not"})
	lower := strings.ToLower(text)
	if text == lower || text == strings.ToUpper(text) || spelling.Swapped(lower, meant) {
		return meant
	}
	return ""
}

// ownTerm matches a word that is rather an id, a glob or a path than the rest of a value.
var ownTerm = regexp.MustCompile(`^[a-z].*[\d*?.-]|^\*.|[:@]`)

// splitTerm blames the space between two words that seem to be one term.
func splitTerm(before, w word) *fault {
	tgtType, delimiter, pattern := readTerm(before.text)
	if nextType, _, _ := readTerm(w.text); nextType != Glob || w.text == "(" || before.group != "" || w.group != "" {
		return nil
	}
	join := func(message, joint string) *fault {
		return w.fault("%s", message).fixedBy([]edit{{span{before.end, w.start}, joint}})
	}
	const noSpace = "a term cannot hold a space"
	switch {
	case len(before.text) == 2 && before.text[1] == '@' && prefixes[before.text[0]] != "":
		return join(noSpace, "")
	case (tgtType == List || tgtType == Glob) && (strings.HasSuffix(pattern, ",") || strings.HasPrefix(w.text, ",")):
		return join("a list cannot hold a space", "")
	case tgtType == List && !strings.ContainsAny(w.text, "*?[:"):
		return join("a list cannot hold a space", ",")
	case !delimited(tgtType), pattern == "", w.text == "":
		return nil
	case strings.ContainsAny(pattern[len(pattern)-1:]+w.text[:1], "<>=!"):
		return join(noSpace+", and Salt compares a key and a value only with a colon", "")
	case strings.HasSuffix(pattern, delimiter), strings.HasPrefix(w.text, delimiter):
		return join(noSpace, "")
	case ownTerm.MatchString(w.text), !strings.Contains(pattern, delimiter):
		return w.fault("either `and` or `or` is missing before `%.40s`, or it is part of a term, "+
			"which cannot hold a space", w.text)
	case tgtType == GrainPCRE || tgtType == PillarPCRE:
		return join(noSpace+": match one with `\\s`", `\s`)
	}
	return join(noSpace+": match one with `?`", "?")
}

// likelyOperator guesses what is missing before the next word. It gives "" if the operators around it would bind
// the terms otherwise than they look.
func (p *parser) likelyOperator() string {
	before, w := p.words[p.next-1].text, p.words[p.next].text
	around := slices.Concat(operatorsBefore(p.words[:p.next]), operatorsAfter(p.words[p.next:]))
	switch subject := subjectOf(before); {
	case strings.HasSuffix(before, ","), strings.HasPrefix(w, ","):
	case subject != subjectOf(w) && !slices.Contains(around, "or"):
		return "and"
	case subject != subjectOf(w) || subject != "id", strings.HasPrefix(before, "*") != strings.HasPrefix(w, "*"):
	case !slices.Contains(around, "and") && !slices.Contains(around, "not"):
		return "or" // No minion has two ids.
	}
	return ""
}

// subjectOf says what a word is about: the id, the first key of a path, or an address. A group counts as about ids.
func subjectOf(text string) string {
	switch tgtType, delimiter, pattern := readTerm(text); {
	case delimited(tgtType):
		key, _, _ := strings.Cut(pattern, delimiter)
		return key + delimiter
	case tgtType == Glob || tgtType == List || tgtType == PCRE:
		return "id"
	default:
		return tgtType
	}
}

// missingTerm describes the operator that lacks an operand at the next word.
func (p *parser) missingTerm() *fault {
	if p.at("and") || p.at("or") || p.next == 0 {
		w := p.words[p.next]
		f := w.fault("`%s` has no term before it", w.text)
		if p.next == 0 || p.words[p.next-1].text == "(" || p.words[p.next-1].text == w.text {
			f.fix = p.remove(p.next, 1)
		}
		return f
	}
	w := p.words[p.next-1]
	f := w.fault("`%s` has no term after it", w.text)
	if w.text != "not" { // Without it, the target would reach the minions that were to be left out.
		f.fix = p.remove(p.next-1, 1)
	}
	return f
}

// remove gives the edit that deletes count words, with the space on one side.
func (p *parser) remove(from, count int) []edit {
	first, last := p.words[from], p.words[from+count-1]
	if first.group != "" || last.group != "" {
		return nil
	}
	gone := span{first.start, last.end}
	if from+count < len(p.words) {
		gone.end = p.words[from+count].start
	} else if from > 0 {
		gone.start = p.words[from-1].end
	}
	return []edit{{gone, ""}}
}
