package jinja

// shape is all that statements need to know of an expression.
type shape int

const (
	otherShape    shape = iota
	variableShape       // A variable or a tuple of them, which can be given a value.
	callShape
)

var (
	constants = []string{"true", "false", "none", "True", "False", "None"}
	// binaryOperators need no order of precedence, as nothing is evaluated.
	binaryOperators = []string{"==", "!=", "<", "<=", ">", ">=", "in", "+", "-", "~", "*", "/", "//", "%", "**"}
)

// tuple reads one item, or several with commas between them.
func (p *parser) tuple(item func() shape) shape {
	whole := item()
	for p.skip(",") {
		if whole == callShape {
			whole = otherShape
		}
		if p.at("}}", "%}", ")") {
			break
		}
		if item() != variableShape {
			whole = otherShape
		}
	}
	return whole
}

func (p *parser) expression() shape {
	whole := p.condition()
	for p.skip("if") {
		whole = otherShape
		p.condition()
		if p.skip("else") {
			p.condition()
		}
	}
	return whole
}

// condition is an expression without an inline if.
func (p *parser) condition() shape {
	whole := p.comparison()
	for p.skip("and", "or") {
		whole = otherShape
		p.comparison()
	}
	return whole
}

func (p *parser) comparison() shape {
	negated := false
	for p.skip("not") {
		negated = true
	}
	whole := p.operand()
	for p.skip(binaryOperators...) || p.skipPair("not", "in") {
		whole = otherShape
		p.operand()
	}
	if negated {
		return otherShape
	}
	return whole
}

// operand is a value with its signs, attributes, calls, filters and tests.
func (p *parser) operand() shape {
	signed := false
	for p.skip("+", "-") {
		signed = true
	}
	whole := p.postfix(p.primary())
	if signed {
		whole = otherShape
	}
	for p.at("|", "is", "(") {
		whole = otherShape
		switch {
		case p.skip("|"):
			p.filter()
		case p.skip("is"):
			p.test()
		default:
			p.arguments()
			whole = callShape
		}
	}
	return whole
}

func (p *parser) primary() shape {
	defer p.descend()()
	switch first := p.current(); {
	case first.kind == nameToken && !first.is(constants...):
		p.take()
		return variableShape
	case first.kind == nameToken, first.kind == integerToken, first.kind == floatToken:
		p.take()
	case first.kind == stringToken:
		for p.current().kind == stringToken {
			p.take()
		}
	case p.skipPair("(", ")"):
		return variableShape
	case p.skip("("):
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case p.skip("["):
		p.separated("]", true, func() { p.expression() })
		p.expect("]")
	case p.skip("{"):
		p.separated("}", true, p.pair)
		p.expect("}")
	case first.is("}}", "%}"):
		p.fail(first.Start, "a value is missing before `%s`", first.text)
	default:
		p.expected("a value")
	}
	return otherShape
}

func (p *parser) pair() {
	if p.at("{") {
		p.nestedOutput()
	}
	p.expression()
	p.expect(":")
	p.expression()
}

// nestedOutput names the mistake of {{ name }} inside a tag, which is otherwise a dict without its colon.
func (p *parser) nestedOutput() {
	if outer := p.tokens[p.next-1]; outer.is("{") && p.peek(1).kind == nameToken && !p.peek(2).is(":") {
		p.fail(outer.Start, "`{{` cannot stand inside another tag: write the name alone")
	}
}

// postfix reads the attributes, indexes and calls after a value of some shape.
func (p *parser) postfix(whole shape) shape {
	for p.at(".", "[", "(") {
		whole = otherShape
		switch {
		case p.skip("."):
			if p.current().kind == integerToken {
				p.take()
			} else {
				p.name()
			}
		case p.skip("["):
			p.separated("]", false, p.index)
			p.expect("]")
		default:
			p.arguments()
			whole = callShape
		}
	}
	return whole
}

// index reads an index or a slice.
func (p *parser) index() {
	defer p.descend()()
	if !p.at(":") {
		p.expression()
	}
	if p.skip(":") && !p.at(":", "]", ",") {
		p.expression()
	}
	if p.skip(":") && !p.at("]", ",") {
		p.expression()
	}
}

func (p *parser) arguments() {
	defer p.descend()()
	keywords := map[string]bool{}
	var starred, doubleStarred bool
	p.expect("(")
	p.separated(")", true, func() {
		first := p.current()
		misplaced := doubleStarred
		switch {
		case p.skip("*"):
			misplaced = misplaced || starred
			starred = true
		case p.skip("**"):
			doubleStarred = true
		case first.kind == nameToken && p.skipPair(first.text, "="):
			if keywords[first.text] {
				p.fail(first.Start, "the argument `%.40s` is given twice", first.text)
			}
			keywords[first.text] = true
		default:
			misplaced = misplaced || starred || len(keywords) > 0
		}
		if misplaced {
			p.fail(first.Start, "this argument is out of order: positional ones come first, and `**` last")
		}
		p.expression()
	})
	p.expect(")")
}

func (p *parser) dottedName() Name {
	first := p.name()
	name := Name{first.text, first.Start}
	for len(name.Text) < maxName && p.skip(".") {
		name.Text += "." + p.name().text
	}
	return name
}

// maxName bounds the name of a filter or a test, in bytes.
const maxName = 1000

func (p *parser) filter() {
	p.filters = append(p.filters, p.dottedName())
	if p.at("(") {
		p.arguments()
	}
}

func (p *parser) moreFilters() {
	for p.skip("|") {
		p.filter()
	}
}

// test reads from after `is`. A test may take one argument without parentheses.
func (p *parser) test() {
	p.skip("not")
	p.tests = append(p.tests, p.dottedName())
	switch next := p.current(); {
	case next.is("("):
		p.arguments()
	case next.is("is"):
		p.fail(next.Start, "tests cannot be chained with `is`")
	case next.is("else", "or", "and"), next.kind == symbolToken && !next.is("[", "{"):
	default:
		p.postfix(p.primary())
	}
}
