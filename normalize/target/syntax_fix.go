package target

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// foreignOperators maps other languages' operators to Salt's.
var foreignOperators = map[string]string{
	"and": "and", "&&": "and", "&": "and",
	"or": "or", "||": "or", "|": "or",
	"not": "not", "!": "not",
}

// missingOperator describes the next word, which directly follows an operand.
func (p *parser) missingOperator() *fault {
	before := p.words[p.next-1]
	w := p.words[p.next]
	for _, suspect := range []word{w, before} {
		if meant := foreignOperators[strings.ToLower(suspect.text)]; meant != "" {
			f := suspect.fault("`%s` is not an operator: Salt knows only `and`, `or` and `not`, in lower case",
				suspect.text)
			return f.fixedBy(suspect.rewrite(meant))
		}
	}
	beforeType, _, _ := readTerm(before.text)
	if nextType, _, _ := readTerm(w.text); nextType == Glob && w.text != "(" && before.group == "" && w.group == "" {
		gap := span{before.end, w.start}
		switch {
		case beforeType == Grain || beforeType == Pillar:
			return w.fault("a term cannot hold a space: match one with `?`").fixedBy([]edit{{gap, "?"}})
		case beforeType == List && strings.HasSuffix(before.text, ","):
			return w.fault("a list cannot hold a space").fixedBy([]edit{{gap, ""}})
		}
	}
	f := w.fault("`and` or `or` is missing between `%.40s` and `%.40s`", before.text, w.text)
	if before.end < w.start {
		f.fix = []edit{{span{w.start, w.start}, "and "}}
		if beforeType == Glob && !strings.Contains(w.text, "@") {
			f.fix[0].text = "or " // No minion has two ids.
		}
	}
	return f
}

// missingTerm describes the operator that lacks an operand at the next word.
func (p *parser) missingTerm() *fault {
	if p.at("and") || p.at("or") || p.next == 0 {
		w := p.words[p.next]
		return w.fault("`%s` has no term before it", w.text).fixedBy(p.remove(p.next, 1))
	}
	w := p.words[p.next-1]
	return w.fault("`%s` has no term after it", w.text).fixedBy(p.remove(p.next-1, 1))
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

// unspaced finds parentheses that touch a term, and so are part of it. Its fix parts them all.
func unspaced(words []word) *fault {
	var f *fault
	for _, w := range words {
		spaced := spaceParentheses(w.text)
		if spaced == w.text {
			continue
		}
		if f == nil {
			f = w.fault("a parenthesis groups only with a space on each side, so `%.60s` is read as one term", w.text)
		}
		f.fix = append(f.fix, w.rewrite(spaced)...)
	}
	return f
}

// spaceParentheses leaves alone those that pair up inside a term, as in E@(a|b).
func spaceParentheses(text string) string {
	var parts []string
	for more := true; more && len(parts) <= MaxDepth; {
		more = false
		for _, lead := range []string{"(", ")", "not(", "and(", "or("} {
			if strings.HasPrefix(text, lead) {
				size := max(1, len(lead)-1)
				parts = append(parts, text[:size])
				text = text[size:]
				more = true
			}
		}
	}
	opening := strings.Count(text, "(") - strings.Count(text, `\(`)
	closing := strings.Count(text, ")") - strings.Count(text, `\)`)
	unpaired := closing - opening
	closers := max(0, min(unpaired, len(text)-len(strings.TrimRight(text, ")"))))
	text = text[:len(text)-closers]
	if text != "" {
		parts = append(parts, text)
	}
	return strings.Join(parts, " ") + strings.Repeat(" )", closers)
}

// nearest gives the name that is within two edits of a wrong one, if any is.
func nearest(wrong string, names []string) (best string) {
	least := min(3, length(wrong)/2+1)
	for _, name := range names {
		if len(wrong) > len(name)+8 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(wrong), strings.ToLower(name)); distance < least {
			best, least = name, distance
		}
	}
	return best
}
