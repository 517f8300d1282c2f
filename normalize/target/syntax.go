package target

import "cmp"

type op string

const (
	opTerm op = "term"
	opAnd  op = "and"
	opOr   op = "or"
	opNot  op = "not"
	// Minions hand the expression to Python, for which `( )` is an empty tuple
	// and `a ( b )` is a call that fails only if it is reached.
	opEmpty op = "empty"
	opCall  op = "call"
)

type node struct {
	op       op
	children []*node
	term     *term
	span
}

// A parser reads the words of a compound. The master and minions forgive
// different mistakes, so it notes the first fault that each would meet.
type parser struct {
	words          []word
	next, depth    int
	master, minion *fault
	// first is the first fault of either.
	first *fault
	// stopped is set by a fault that neither forgives.
	stopped     bool
	terms       []*term
	regexpBytes int
	// exactPillar reads I@ and J@ as pillar_exact.
	exactPillar bool
	// implicitAnd is set once `a not b` was read as `a and not b`.
	implicitAnd bool
}

func tooManyWords(words []word) *fault {
	return pastLimit(words[MaxWords].span, "it has more than %d words; name many minions with L@", MaxWords)
}

func (p *parser) parse() *node {
	if len(p.words) > MaxWords {
		return p.stop(tooManyWords(p.words))
	}
	if len(p.words) == 0 {
		return p.stop(faultAt(span{}, "the compound target is empty"))
	}
	root := p.or()
	if p.at(")") {
		p.stop(p.unopened())
	}
	return root
}

func (p *parser) note(f *fault, master, minion bool) {
	p.first = cmp.Or(p.first, f)
	if master {
		p.master = cmp.Or(p.master, f)
	}
	if minion {
		p.minion = cmp.Or(p.minion, f)
	}
}

func (p *parser) stop(f *fault) *node {
	p.note(f, true, true)
	p.stopped = true
	return &node{op: opEmpty}
}

func (p *parser) more() bool { return !p.stopped && p.next < len(p.words) }

func (p *parser) at(text string) bool { return p.more() && p.words[p.next].text == text }

func (p *parser) skip(text string) bool {
	found := p.at(text)
	if found {
		p.next++
	}
	return found
}

func branch(o op, children []*node) *node {
	if len(children) == 1 {
		return children[0]
	}
	return &node{op: o, children: children, span: span{children[0].start, children[len(children)-1].end}}
}

func (p *parser) or() *node {
	children := []*node{p.and()}
	for p.skip("or") {
		children = append(children, p.and())
	}
	return branch(opOr, children)
}

func (p *parser) and() *node {
	children := []*node{p.not()}
	for p.at("and") || p.at("not") {
		if !p.skip("and") {
			p.implicitAnd = true
		}
		children = append(children, p.not())
	}
	if p.more() && !operator(p.words[p.next].text) {
		p.stop(p.missingOperator())
	}
	return branch(opAnd, children)
}

func (p *parser) not() *node {
	if !p.skip("not") {
		return p.operand()
	}
	not := p.words[p.next-1]
	if p.at("not") {
		return p.stop(not.fault("Salt does not take `not not`").fixedBy(p.remove(p.next-1, 2)))
	}
	inner := p.operand()
	return &node{op: opNot, children: []*node{inner}, span: span{not.start, inner.end}}
}

func (p *parser) operand() *node {
	var n *node
	switch {
	case p.at("("):
		n = p.group()
	case !p.more() || operator(p.words[p.next].text):
		return p.stop(p.missingTerm())
	default:
		n = p.term()
	}
	for p.at("(") {
		if p.master == nil { // Only the first counts, and describing one reads all the words.
			p.note(p.missingOperator(), true, false)
		}
		p.group()
		n = &node{op: opCall}
	}
	return n
}

func (p *parser) group() *node {
	start := p.next
	open := p.words[start]
	p.next++
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		return p.stop(pastLimit(open.span, "parentheses nest more than %d deep", MaxDepth))
	}
	inner := &node{op: opEmpty}
	if p.at(")") {
		p.note(open.fault("these parentheses hold nothing"), true, false)
	} else {
		inner = p.or()
	}
	if !p.skip(")") {
		p.note(p.unclosed(start), false, true)
	}
	return inner
}

func (p *parser) term() *node {
	w := p.words[p.next]
	tgtType, delimiter, pattern := readTerm(w.text)
	if p.exactPillar && onPillar(tgtType) {
		tgtType = PillarExact
	}
	if tgtType == PCRE || tgtType == GrainPCRE || tgtType == PillarPCRE {
		p.regexpBytes += len(pattern)
		if p.regexpBytes > MaxPatternLength {
			return p.stop(pastLimit(w.span, "its regular expressions are together longer than %d bytes",
				MaxPatternLength))
		}
	}
	t := newTerm(w, Spec{Tgt: pattern, Type: tgtType, Delimiter: delimiter})
	t.inCompound = true
	t.negated = p.next > 0 && p.words[p.next-1].text == "not"
	if t.fatal {
		p.stop(t.fault)
	}
	p.next++
	p.terms = append(p.terms, t)
	return &node{op: opTerm, term: t, span: w.span}
}
