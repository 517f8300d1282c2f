package jinja

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	endOfFile tokenKind = iota
	textToken
	nameToken
	stringToken
	integerToken
	floatToken
	// symbolToken is an operator, a bracket, or a delimiter of a tag without its - or +.
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	Span
}

// A lexer splits a template into tokens. It stops at the first mistake.
type lexer struct {
	text   string
	at     int
	tokens []token
	code   []Span
	err    *Error
}

const (
	byteOrderMark = "\ufeff"
	digits        = `(\d+_)*\d+`
)

var (
	tagStart = regexp.MustCompile(`\{[{%#][-+]?`)
	rawStart = regexp.MustCompile(`^\s*raw\s*-?%\}`)
	rawEnd   = regexp.MustCompile(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	// tagEnds holds what may close a tag, by the two characters that opened it.
	tagEnds = map[string][]string{"{{": {"}}", "-}}"}, "{%": {"%}", "-%}", "+%}"}}

	floatPattern   = regexp.MustCompile(`(?i)^` + digits + `((\.` + digits + `)?e[-+]?` + digits + `|\.` + digits + `)`)
	integerPattern = regexp.MustCompile(`(?i)^(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
	namePattern    = regexp.MustCompile(`^[\pL\p{Nl}_][\pL\p{Nl}\p{Nd}\p{Mn}\p{Mc}\p{Pc}·]*`)
	stringPattern  = regexp.MustCompile(`(?s)^('(\\.|[^'\\])*'|"(\\.|[^"\\])*")`)
	symbolPattern  = regexp.MustCompile(`^(//|\*\*|[=!<>]=|[-+/*%~\[\](){}<>=.:|,;])`)
)

var closingBracket = map[string]string{"(": ")", "[": "]", "{": "}"}

// isSpace is Python's str.isspace.
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func lex(text string) *lexer {
	l := &lexer{text: text, at: len(text) - len(strings.TrimPrefix(text, byteOrderMark))}
	for l.err == nil && l.at < len(text) {
		found := tagStart.FindStringIndex(l.rest())
		if found == nil {
			l.emit(textToken, len(l.rest()))
			break
		}
		l.textUpTo(l.at + found[0])
		start := l.at
		l.at += found[1] - found[0]
		switch opener := text[start : start+2]; {
		case opener == "{#":
			l.comment(start)
		case opener == "{%" && rawStart.MatchString(l.rest()):
			l.raw(start)
		default:
			l.tag(token{symbolToken, opener, Span{start, l.at}})
		}
	}
	return l
}

func (l *lexer) rest() string { return l.text[l.at:] }

// emit makes a token of the next size bytes.
func (l *lexer) emit(kind tokenKind, size int) {
	l.tokens = append(l.tokens, token{kind, l.rest()[:size], Span{l.at, l.at + size}})
	l.at += size
}

func (l *lexer) skipSpace() { l.at = len(l.text) - len(strings.TrimLeftFunc(l.rest(), isSpace)) }

// textUpTo takes the text before the tag that starts at an offset.
func (l *lexer) textUpTo(tag int) {
	literal := l.text[l.at:tag]
	if strings.HasPrefix(l.text[tag+2:], "-") {
		literal = strings.TrimRightFunc(literal, isSpace)
	}
	if literal != "" {
		l.emit(textToken, len(literal))
	}
	l.at = tag
}

// passEnd moves past the end of a tag, which the next size bytes end with.
func (l *lexer) passEnd(size int) {
	trims := strings.HasSuffix(l.rest()[:size-2], "-")
	l.at += size
	if trims {
		l.skipSpace()
	}
}

// unclosed fails, unless nothing but the last line break follows, which Jinja lets pass.
func (l *lexer) unclosed(start int, message string) {
	if strings.TrimSuffix(strings.TrimSuffix(l.rest(), "\n"), "\r") != "" {
		l.err = errorAt(start, "%s", message)
	}
	l.at = len(l.text)
}

func (l *lexer) comment(start int) {
	size := strings.Index(l.rest(), "#}")
	if size < 0 {
		l.unclosed(start, "this `{#` starts a comment, and no `#}` ends it")
		return
	}
	l.passEnd(size + 2)
}

func (l *lexer) raw(start int) {
	l.passEnd(len(rawStart.FindString(l.rest())))
	found := rawEnd.FindStringIndex(l.rest())
	if found == nil {
		l.unclosed(start, "this `raw` has no `endraw`")
		return
	}
	l.textUpTo(l.at + found[0])
	l.passEnd(found[1] - found[0])
}

// tag reads the code of a tag. Inside brackets nothing ends it, so that {{ {'a': {}} }} is one tag.
func (l *lexer) tag(opener token) {
	l.tokens = append(l.tokens, opener)
	var brackets []token
	for l.err == nil {
		l.skipSpace()
		end := l.tagEnd(opener)
		switch {
		case l.rest() == "":
			l.err = errorAt(opener.Start, "this `%s` is never closed", opener.text)
		case end != "" && len(brackets) == 0:
			l.code = append(l.code, Span{opener.End, l.at})
			l.tokens = append(l.tokens, token{symbolToken, end[len(end)-2:], Span{l.at, l.at + len(end)}})
			l.passEnd(len(end))
			return
		case end != "" && (end != "}}" || brackets[len(brackets)-1].text != "{"):
			last := brackets[len(brackets)-1]
			l.err = errorAt(last.Start, "this `%s` is never closed", last.text)
		default:
			l.codeToken()
			brackets = l.balance(brackets)
		}
	}
}

// tagEnd gives the closing delimiter that comes next, or "".
func (l *lexer) tagEnd(opener token) string {
	for _, end := range tagEnds[opener.text] {
		if strings.HasPrefix(l.rest(), end) {
			return end
		}
	}
	return ""
}

func (l *lexer) codeToken() {
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	kind, pattern := symbolToken, symbolPattern
	switch {
	case first == '\'' || first == '"':
		kind, pattern = stringToken, stringPattern
	case l.text[l.at-1] != '.' && floatPattern.MatchString(rest): // a.0.1 has two indexes.
		kind, pattern = floatToken, floatPattern
	case integerPattern.MatchString(rest):
		kind, pattern = integerToken, integerPattern
	case namePattern.MatchString(rest):
		kind, pattern = nameToken, namePattern
	}
	found := pattern.FindString(rest)
	switch {
	case found == "" && kind == stringToken:
		l.err = errorAt(l.at, "this string is never closed")
	case found == "":
		l.err = errorAt(l.at, "%q cannot stand inside a tag", first)
	case kind == stringToken && hasBrokenEscape(found):
		l.err = errorAt(l.at, `a \x, \u, \U or \N in this string is no valid escape: write \\ for a backslash`)
	default:
		l.emit(kind, len(found))
	}
}

// balance keeps the open brackets up to date with the last token.
func (l *lexer) balance(open []token) []token {
	last := l.tokens[len(l.tokens)-1]
	switch {
	case l.err != nil:
	case closingBracket[last.text] != "":
		return append(open, last)
	case last.text != ")" && last.text != "]" && last.text != "}":
	case len(open) == 0:
		l.reject("this `%s` closes nothing", last.text)
	case closingBracket[open[len(open)-1].text] != last.text:
		l.reject("expected `%s`, not `%s`", closingBracket[open[len(open)-1].text], last.text)
	default:
		return open[:len(open)-1]
	}
	return open
}

// reject takes the last token back, and fails at its place.
func (l *lexer) reject(format string, args ...any) {
	l.err = errorAt(l.tokens[len(l.tokens)-1].Start, format, args...)
	l.tokens = l.tokens[:len(l.tokens)-1]
}

var escape = regexp.MustCompile(`(?s)\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|N\{[^}]+\}|.)`)

// hasBrokenEscape finds what Python cannot decode, as in 'C:\Users'.
func hasBrokenEscape(literal string) bool {
	for _, found := range escape.FindAllString(literal, -1) {
		if len(found) == 2 && strings.ContainsAny(found[1:], "xuUN") {
			return true
		}
		if code, _ := strconv.ParseUint(found[2:], 16, 32); found[1] == 'U' && code > unicode.MaxRune {
			return true
		}
	}
	return false
}
