package jinja

import (
	"slices"
	"strings"
)

// A statement is a Node that is being read.
type statement struct {
	Node
	tag token
}

// statement reads from after a {% up to the %} of the statement's last tag.
func (p *parser) statement(opener token) Node {
	tag := p.name()
	s := &statement{Node{Kind: Statement, Span: opener.Span, Tag: tag.text}, tag}
	switch s.Tag {
	case "if":
		p.ifStatement(s)
	case "for":
		p.forStatement(s)
	case "break", "continue":
		if !p.inLoop {
			p.fail(s.Start, "this `%s` is outside a loop", s.Tag)
		}
	case "set":
		p.setStatement(s)
	case "with":
		p.separated("%}", false, p.assignment)
		p.enclosed(s, "endwith")
	case "do":
		p.tuple(p.expression)
	case "print":
		p.separated("%}", false, func() { p.expression() })
	case "macro":
		p.variable()
		p.parameters()
		p.function(s, "endmacro")
	case "call":
		p.callStatement(s)
	case "filter":
		p.filter()
		p.moreFilters()
		p.enclosed(s, "endfilter")
	case "autoescape":
		p.expression()
		p.enclosed(s, "endautoescape")
	case "block":
		p.blockStatement(s)
	case "extends":
		p.expression()
	case "include":
		p.expression()
		p.skipPair("ignore", "missing")
		p.skipContext()
	case "import", "import_yaml", "import_json", "import_text":
		p.expression()
		p.expect("as")
		p.variable()
		p.skipContext()
	case "from":
		p.fromStatement()
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		p.assignable(p.primary)
		p.function(s, "endload")
	case "profile":
		p.expect("as")
		p.expression()
		p.enclosed(s, "endprofile")
	default:
		p.misplaced(s)
	}
	if len(s.Bodies) == 0 {
		s.End = p.current().End
	}
	return s.Node
}

func (p *parser) ifStatement(s *statement) {
	end := "elif"
	for end == "elif" {
		p.tuple(p.condition)
		end = p.enclosed(s, "elif", "else", "endif")
	}
	if end == "else" {
		if p.at("if") {
			p.fail(p.current().Start, "Jinja has no `else if`: write `elif`")
		}
		s.HasElse = true
		p.enclosed(s, "endif")
	}
}

func (p *parser) forStatement(s *statement) {
	p.open = append(p.open, openBlock{s.tag, []string{"endfor"}}) // Its own variables are inside the loop.
	p.assignable(p.primary)
	p.open = p.open[:len(p.open)-1]
	p.expect("in")
	p.tuple(p.condition)
	if p.skip("if") {
		p.expression()
	}
	p.skip("recursive")
	outer := p.inLoop
	p.inLoop = true
	end := p.enclosed(s, "else", "endfor")
	p.inLoop = outer
	if end == "else" {
		p.enclosed(s, "endfor")
	}
}

func (p *parser) setStatement(s *statement) {
	p.assignable(func() shape {
		if p.current().kind != nameToken || p.at(constants...) || !p.peek(1).is(".") {
			return p.primary()
		}
		p.next += 2 // An attribute of a namespace.
		p.name()
		return variableShape
	})
	if p.skip("=") {
		p.tuple(p.expression)
		return
	}
	if !p.at("|", ":", "%}") {
		p.expected("`=`")
	}
	p.moreFilters()
	p.enclosed(s, "endset")
}

// assignment reads one of those of a with statement, in which loop is a name like any other.
func (p *parser) assignment() {
	p.variables(p.primary)
	p.expect("=")
	p.expression()
}

// variables reads a variable or a tuple of them.
func (p *parser) variables(item func() shape) {
	start := p.current().Start
	if p.tuple(item) != variableShape {
		p.fail(start, "only a variable can be given a value")
	}
}

// assignable reads variables that may not hide the loop of a for around them.
func (p *parser) assignable(item func() shape) {
	first := p.next
	p.variables(item)
	insideFor := slices.ContainsFunc(p.open, func(b openBlock) bool { return b.tag.text == "for" })
	for i := first; insideFor && i < p.next; i++ {
		if t := p.tokens[i]; t.is("loop") && !p.tokens[i-1].is(".") && !p.peek(i+1-p.next).is(".") {
			p.fail(t.Start, "`loop` cannot be given a value inside a loop")
		}
	}
}

func (p *parser) variable() token {
	if p.at(constants...) {
		p.expected("a name")
	}
	return p.name()
}

func (p *parser) parameters() {
	seen := map[string]bool{}
	defaults := false
	p.expect("(")
	p.separated(")", false, func() {
		name := p.variable()
		switch {
		case seen[name.text]:
			p.fail(name.Start, "the parameter `%.40s` is given twice", name.text)
		case p.skip("="):
			defaults = true
			p.expression()
		case defaults:
			p.fail(name.Start, "`%.40s` needs a default, as the parameter before it has one", name.text)
		}
		seen[name.text] = true
	})
	p.expect(")")
}

func (p *parser) callStatement(s *statement) {
	if p.at("(") {
		p.parameters()
	}
	if p.expression() != callShape {
		p.fail(s.Start, "`call` needs a call of a macro")
	}
	p.function(s, "endcall")
}

func (p *parser) blockStatement(s *statement) {
	name := p.name().text
	if p.blockNames[name] {
		p.fail(s.Start, "the block `%.40s` is defined twice", name)
	}
	p.blockNames[name] = true
	p.skip("scoped")
	required := p.skip("required")
	p.function(s, "endblock")
	hasContent := func(n Node) bool { return strings.TrimFunc(p.text[n.Start:n.End], isSpace) != "" }
	if required && slices.ContainsFunc(s.Bodies[0], hasContent) {
		p.fail(s.Start, "a required block must be empty")
	}
	p.skip(name)
}

func (p *parser) skipContext() bool {
	return p.skipPair("with", "context") || p.skipPair("without", "context")
}

func (p *parser) fromStatement() {
	p.expression()
	p.expect("import")
	for !p.skipContext() {
		name := p.variable()
		if strings.HasPrefix(name.text, "_") {
			p.fail(name.Start, "a name that starts with an underscore cannot be imported")
		}
		if p.skip("as") {
			p.variable()
		}
		if p.skipContext() || !p.skip(",") {
			return
		}
	}
}
