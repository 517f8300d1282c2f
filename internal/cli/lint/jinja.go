package lint

import (
	"bytes"
	"regexp"
	"strings"
)

type tokenKind int

const (
	textToken tokenKind = iota
	expressionToken
	statementToken
)

// token is a piece of a template: literal text, or the code inside a tag. Comments give none.
type token struct {
	kind       tokenKind
	start, end int
}

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawEnd   = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
)

const blanks = " \t\r\n"

// lex splits a template, and drops the white space that {%- and -%} drop.
// unclosed is the offset of a tag without an end, or -1.
func lex(text []byte) (tokens []token, unclosed int) {
	at := len(text) - len(bytes.TrimPrefix(text, []byte(byteOrderMark)))
	for {
		found := tagStart.FindIndex(text[at:])
		if found == nil {
			return append(tokens, token{textToken, at, len(text)}), -1
		}
		open, inner := at+found[0], at+found[1]
		literal := text[at:open]
		if text[inner-1] == '-' {
			literal = bytes.TrimRight(literal, blanks)
		}
		tokens = append(tokens, token{textToken, at, at + len(literal)})
		end := tagEnd(text, inner, text[open+1])
		if end < 0 {
			return tokens, open
		}
		at = end + 2
		if text[end-1] == '-' && end > inner {
			at = len(text) - len(bytes.TrimLeft(text[at:], blanks))
		}
		switch code := strings.Trim(string(text[inner:end]), blanks+"-+"); {
		case text[open+1] == '{':
			tokens = append(tokens, token{expressionToken, inner, end})
		case text[open+1] == '%' && code == "raw":
			raw := rawEnd.FindIndex(text[at:])
			if raw == nil {
				return tokens, open
			}
			tokens = append(tokens, token{textToken, at, at + raw[0]})
			at += raw[0]
		case text[open+1] == '%':
			tokens = append(tokens, token{statementToken, inner, end})
		}
	}
}

// tagEnd finds the two characters that close a tag, or gives -1.
func tagEnd(text []byte, from int, kind byte) int {
	if kind == '#' {
		if at := bytes.Index(text[from:], []byte("#}")); at >= 0 {
			return from + at
		}
		return -1
	}
	closing := []byte("%}")
	if kind == '{' {
		closing = []byte("}}")
	}
	return scanCode(text, from, func(at int) bool { return bytes.HasPrefix(text[at:], closing) })
}

// scanCode gives the first offset outside strings and brackets at which stop is true, or -1.
func scanCode(text []byte, from int, stop func(at int) bool) int {
	depth := 0
	var quote byte
	for at := from; at < len(text); at++ {
		switch c := text[at]; {
		case quote != 0 && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case depth == 0 && stop(at):
			return at
		case c == '\'' || c == '"':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth = max(0, depth-1)
		}
	}
	return -1
}
