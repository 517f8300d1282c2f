package jinja

import (
	"slices"
	"strings"
)

// A parser follows Jinja's grammar. After its first mistake it sees only the end of the file, so every loop ends.
type parser struct {
	text   string
	tokens []token
	next   int
	// lexError lies after the last token, and counts once the parser gets there.
	lexError, err *Error
	depth         int

	// open holds the statements whose end tag is still to come, outermost first.
	open []openBlock
	// inLoop says that break and continue may stand here.
	inLoop         bool
	blockNames     map[string]bool
	filters, tests []Name
}

func (p *parser) peek(ahead int) token {
	if p.err != nil || p.next+ahead >= len(p.tokens) {
		return token{kind: endOfFile, Span: Span{len(p.text), len(p.text)}}
	}
	return p.tokens[p.next+ahead]
}

func (p *parser) current() token { return p.peek(0) }

func (p *parser) take() token {
	t := p.current()
	if t.kind != endOfFile {
		p.next++
	}
	return t
}

func (t token) is(texts ...string) bool {
	return (t.kind == nameToken || t.kind == symbolToken) && slices.Contains(texts, t.text)
}

// at reports whether one of the names or symbols comes next.
func (p *parser) at(texts ...string) bool { return p.current().is(texts...) }

// before reports whether there is more to read before one of the names or symbols.
func (p *parser) before(texts ...string) bool {
	return p.current().kind != endOfFile && !p.at(texts...)
}

func (p *parser) skip(texts ...string) bool {
	found := p.at(texts...)
	if found {
		p.next++
	}
	return found
}

// skipPair skips two words that only mean something together, such as `not in`.
func (p *parser) skipPair(first, second string) bool {
	found := p.at(first) && p.peek(1).is(second)
	if found {
		p.next += 2
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.skip(text) {
		p.expected("`" + text + "`")
	}
}

func (p *parser) name() token {
	if p.current().kind != nameToken {
		p.expected("a name")
	}
	return p.take()
}

func (p *parser) expected(what string) {
	found := p.current()
	firstLine, _, _ := strings.Cut(found.text, "\n")
	p.fail(found.Start, "expected %s, not `%.40s`", what, firstLine)
}

// fail notes the first mistake. Where the tokens have run out because of the lexer's, that is the cause.
func (p *parser) fail(offset int, format string, args ...any) {
	switch {
	case p.err != nil:
	case p.lexError != nil && p.next == len(p.tokens):
		p.err = p.lexError
	default:
		p.err = errorAt(offset, format, args...)
	}
}

// descend counts a level of nesting, until the function that it gives is called.
func (p *parser) descend() (ascend func()) {
	p.depth++
	if p.depth > MaxDepth {
		p.fail(p.current().Start, "%w, past %d levels", ErrTooDeep, MaxDepth)
	}
	return func() { p.depth-- }
}

// separated reads items with commas between them, up to a closing symbol, which it leaves.
func (p *parser) separated(closing string, trailingComma bool, item func()) {
	for first := true; p.before(closing); first = false {
		if !first && !p.skip(",") {
			p.expected("`,` or `" + closing + "`")
		}
		if !trailingComma || !p.at(closing) {
			item()
		}
	}
}
