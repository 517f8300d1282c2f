package target

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// unopened describes the next word, a `)` that closes nothing.
func (p *parser) unopened() *fault {
	f := p.words[p.next].fault("this `)` closes nothing")
	before := operatorsBefore(p.words[:p.next])
	switch {
	case !groupingMatters(slices.Concat(before, operatorsAfter(p.words[p.next+1:]))):
		f.fix = p.remove(p.next, 1)
	case !groupingMatters(before) && p.words[p.next].group == "":
		f.fix = []edit{{span{}, "( "}}
	}
	return f
}

// unclosed describes the `(` at an index.
func (p *parser) unclosed(at int) *fault {
	f := p.words[at].fault("this `(` is never closed")
	if p.words[at].group == "" && !groupingMatters(operatorsAfter(p.words[at+1:])) {
		end := p.words[len(p.words)-1].end
		f.fix = []edit{{span{end, end}, " )"}}
	}
	return f
}

// groupingMatters reports whether parentheses among a run of operators could change its meaning.
func groupingMatters(operators []string) bool {
	not := slices.Index(operators, "not")
	return slices.Contains(operators, "and") && slices.Contains(operators, "or") || 0 <= not && not < len(operators)-1
}

// operatorsAfter gives the operators from the first word to the end of its parentheses, without those in inner ones.
func operatorsAfter(words []word) []string { return operatorsUpTo(slices.All(words), "(", ")") }

// operatorsBefore gives those from the start of the last word's parentheses.
func operatorsBefore(words []word) []string {
	operators := operatorsUpTo(slices.Backward(words), ")", "(")
	slices.Reverse(operators)
	return operators
}

func operatorsUpTo(words iter.Seq2[int, word], enter, leave string) (operators []string) {
	depth := 0
	for _, w := range words {
		switch {
		case w.text == enter:
			depth++
		case w.text == leave && depth == 0:
			return operators
		case w.text == leave:
			depth--
		case depth == 0 && operator(w.text):
			operators = append(operators, w.text)
		}
	}
	return operators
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

// gluedOperator is an operator that directly follows a `)`.
var gluedOperator = regexp.MustCompile(`\)(and|or|not)(\(|$)`)

// spaceParentheses leaves alone those that pair up inside a term, as in E@(a|b).
func spaceParentheses(text string) string {
	if at := gluedOperator.FindStringIndex(text); at != nil {
		head, tail := text[:at[0]+1], text[at[0]+1:]
		if spaced := spaceEnds(head); spaced != head {
			return spaced + " " + spaceEnds(tail)
		}
	}
	return spaceEnds(text)
}

func spaceEnds(text string) string {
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
