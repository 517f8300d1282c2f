package jinja

import (
	"slices"
	"strings"
)

// An openBlock is a statement whose body is being read.
type openBlock struct {
	tag token
	// ends holds the tags that may end this body. The last one ends the statement.
	ends []string
}

// body reads nodes up to one of the tags, whose name it leaves, or else to the end of the file.
func (p *parser) body(ends ...string) (nodes []Node) {
	for p.current().kind != endOfFile {
		first := p.take()
		switch {
		case first.kind == textToken:
			nodes = append(nodes, Node{Kind: Text, Span: first.Span})
		case first.is("{{"):
			p.tuple(p.expression)
			nodes = append(nodes, Node{Kind: Output, Span: Span{first.Start, p.current().End}})
			p.expect("}}")
		case p.at(ends...):
			return nodes
		default:
			nodes = append(nodes, p.statement(first))
			p.expect("%}")
		}
	}
	if p.err == nil {
		p.err = p.lexError
	}
	return nodes
}

// enclosed reads the end of a tag, the body after it, and the name of the tag that ends the body, which it gives.
func (p *parser) enclosed(s *statement, ends ...string) string {
	defer p.descend()()
	p.skip(":")
	if len(s.Bodies) == 0 {
		s.End = p.current().End
	}
	p.expect("%}")
	p.open = append(p.open, openBlock{s.tag, ends})
	s.Bodies = append(s.Bodies, p.body(ends...))
	p.open = p.open[:len(p.open)-1]
	if p.current().kind == endOfFile {
		p.fail(s.Start, "this `%s` has no `%s`", s.Tag, ends[len(ends)-1])
	}
	return p.take().text
}

// function reads a body that Jinja compiles to a function, so that no loop around it can be left from inside.
func (p *parser) function(s *statement, end string) {
	outer := p.inLoop
	p.inLoop = false
	p.enclosed(s, end)
	p.inLoop = outer
}

// otherSpellings maps what other languages call a tag to Jinja's name.
var otherSpellings = map[string]string{
	"elseif": "elif", "elsif": "elif", "fi": "endif", "done": "endfor", "foreach": "for",
	"endload_yaml": "endload", "endload_json": "endload", "endload_text": "endload",
}

// misplaced fails at a tag that starts no statement.
func (p *parser) misplaced(s *statement) {
	closes := strings.HasPrefix(s.Tag, "end") || s.Tag == "else" || s.Tag == "elif"
	switch {
	case otherSpellings[s.Tag] != "":
		p.fail(s.Start, "Jinja has no tag `%s`: write `%s`", s.Tag, otherSpellings[s.Tag])
	case !closes:
		p.fail(s.Start, "Salt's Jinja has no tag `%.40s`", s.Tag)
	case len(p.open) == 0:
		p.fail(s.Start, "this `%.40s` belongs to no open block", s.Tag)
	default:
		inner := p.open[len(p.open)-1]
		problem := "does not belong to"
		if slices.ContainsFunc(p.open, func(b openBlock) bool { return slices.Contains(b.ends, s.Tag) }) {
			problem = "comes before the end of"
		}
		p.fail(s.Start, "this `%.40s` %s the `%s` of line %d, which needs `%s`",
			s.Tag, problem, inner.tag.text, p.line(inner.tag.Start), inner.ends[len(inner.ends)-1])
	}
}

func (p *parser) line(offset int) int {
	before := p.text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}
