// Package jinja parses Jinja templates as Salt's Jinja does, with Salt's own tags and the default delimiters.
// It gives a template's outline or its first mistake. It renders nothing, and does no I/O.
package jinja

import (
	"errors"
	"fmt"
)

// MaxDepth bounds the blocks inside one another, and the nesting of an expression.
const MaxDepth = 100

// ErrTooDeep is inside the error for a template that is past MaxDepth.
var ErrTooDeep = errors.New("it is nested too deep")

// Span is a range of bytes in the template.
type Span struct{ Start, End int }

// Kind says what a Node is.
type Kind int

// The kinds of node. Comments give none.
const (
	Text      Kind = iota // Literal text, without the white space that {%- and -%} drop.
	Output                // {{ ... }}
	Statement             // {% ... %}, with all up to its end tag.
)

// Node is a part of a template.
type Node struct {
	Kind Kind
	// Span covers the text, or the first tag.
	Span
	// Tag names a statement, such as if or load_yaml.
	Tag string
	// Bodies holds what a statement encloses. An if and a for have one body for each branch.
	Bodies [][]Node
	// HasElse says that the last body of an if is that of an else.
	HasElse bool
}

// Template is the outline of a template.
type Template struct {
	Body []Node
	// Code holds the inside of each tag.
	Code []Span
	// Filters and Tests hold each use of one.
	Filters, Tests []Name
}

// Name is a name with its offset.
type Name struct {
	Text   string
	Offset int
}

// Error is why Jinja refuses a template.
type Error struct {
	// Offset is the place of the mistake, in bytes.
	Offset int
	Err    error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

func errorAt(offset int, format string, args ...any) *Error {
	return &Error{Offset: offset, Err: fmt.Errorf(format, args...)}
}

// Parse reads a template. Every error is an *Error, and comes with the Code of the tags that could be read.
// Whether its filters and tests exist is for the caller to ask.
func Parse(text []byte) (Template, error) {
	l := lex(string(text))
	p := &parser{text: l.text, tokens: l.tokens, lexError: l.err, blockNames: map[string]bool{}}
	body := p.body()
	if p.err != nil {
		return Template{Code: l.code}, p.err
	}
	return Template{Body: body, Code: l.code, Filters: p.filters, Tests: p.tests}, nil
}
