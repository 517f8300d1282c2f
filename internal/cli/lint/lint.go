// Package lint finds the top files and the Jinja that Salt would refuse, and the targets that it would misread
// in top, orchestrate and reactor files and in calls of its functions. It mends the words that it is sure of.
// It reads through Jinja without running any, and depends only on api and normalize.
package lint

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saltgate/saltgate/normalize/jinja"
	"github.com/saltgate/saltgate/normalize/spelling"
	"github.com/saltgate/saltgate/normalize/top"
)

// Code names a kind of finding. Codes are stable.
type Code string

// The codes.
const (
	IgnoredKeyword  Code = "ignored_keyword"  // Salt drops or refuses this word here.
	MissingSpace    Code = "missing_space"    // match:grain is one word to YAML.
	Disagreement    Code = "disagreement"     // Two keywords name different types.
	UnknownType     Code = "unknown_type"     // Salt has no such type of target.
	MalformedTarget Code = "malformed_target" // The target selects nobody.
	SuspectTarget   Code = "suspect_target"   // The target is valid, and does not mean what it seems to.
	DuplicateTarget Code = "duplicate_target" // A top file has the same key twice.
	Unreadable      Code = "unreadable"       // Salt cannot read the file as it is meant.
	Unchecked       Code = "unchecked"        // The template hides the structure of a part that may hold targets.
)

// ignoreMark, in a comment, silences the findings on its line.
const ignoreMark = "saltgate: ignore"

const byteOrderMark = "\ufeff"

// Finding is one mistake.
type Finding struct {
	Path string `json:"path"`
	// Line and Column count from 1. Columns are in characters.
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Fix is the change that mends it, or nil where a person must decide.
	Fix   *Fix `json:"fix"`
	Fixed bool `json:"fixed"`

	offset int
}

// String gives the finding on one line, in the form that editors know. Control characters
// from the file or its name are replaced, so that they cannot reach a terminal.
func (f Finding) String() string {
	state := ""
	if f.Fixed {
		state = "fixed: "
	}
	line := fmt.Sprintf("%s:%d:%d: %s%s [%s]", f.Path, f.Line, f.Column, state, f.Message, f.Code)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return utf8.RuneError
		}
		return r
	}, line)
}

// Fix replaces the text at a finding's position.
type Fix struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// file is one file under check.
type file struct {
	path string
	text []byte
	role
	Options
	// anyKeyword says that saltgate's renderer reads it.
	anyKeyword bool
	// includes holds the SLS patterns that it includes as a top file, and templates the paths that it has Jinja read.
	includes, templates []string
	findings            map[findingKey]*Finding
	// work counts the items visited, which aliases and branches multiply.
	work int
}

type findingKey struct {
	offset int
	code   Code
}

func isSLS(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sls") }

// check reads a file. Of one that is not known to be an SLS or a template, only the calls are checked.
func check(path string, text []byte, r role, options Options) *file {
	f := &file{path: path, text: text, role: r, Options: options, findings: map[findingKey]*Finding{}}
	renderers := top.Renderers(text, nil)
	f.anyKeyword = slices.Contains(renderers, top.Renderer)
	isState := isSLS(path) || f.isTop
	if isState {
		f.checkRenderers(renderers)
	}
	switch {
	case filepath.Ext(path) == ".py" && !f.isTemplate, isSLS(path) && strings.HasPrefix(renderers[0], "py"):
		f.checkPython()
	case !isState && !f.isTemplate:
		parsed, _ := jinja.Parse(text) // It may be no template at all.
		f.checkCallsIn(parsed.Code)
	case !isState && bytes.IndexByte(text, 0) >= 0 && !hasJinjaSuffix(path): // Salt copies a binary file as it is.
	case !f.isText():
	case isState:
		f.checkSLS(slices.Contains(renderers, "jinja"))
	default:
		f.checkJinja()
	}
	return f
}

// knownRenderers are Salt's own and those of its extensions. A site may have others.
var knownRenderers = strings.Fields(`aws_kms cheetah dson genshi gpg hjson jinja json json5 mako msgpack nacl pass py
	pydsl pyobjects saltgate stateconf toml wempy yaml yamlet yamlex`)

// checkRenderers finds a slip in a shebang, with which Salt renders nothing.
func (f *file) checkRenderers(names []string) {
	for _, name := range names {
		if meant := spelling.Nearest(name, knownRenderers); meant != "" && meant != name {
			f.report(0, Unreadable, nil, "Salt has no renderer `%s`; did you mean `%s`?", name, meant)
		}
	}
}

func (f *file) isText() bool {
	for offset := 0; offset < len(f.text); {
		r, size := utf8.DecodeRune(f.text[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			f.report(offset, Unreadable, nil,
				"this is not UTF-8 text, which is all that Salt reads: save the file as UTF-8")
			return false
		}
		offset += size
	}
	if isSLS(f.path) && bytes.HasPrefix(f.text, []byte(byteOrderMark+"#!")) {
		f.report(0, Unreadable, nil,
			"Salt does not see a shebang after a byte order mark, and uses its default renderers: "+
				"save the file without the mark")
	}
	return true
}

// report notes a finding. A place that is reached again, through an alias or another branch,
// keeps its fix only if that is right each time.
func (f *file) report(offset int, code Code, fix *Fix, format string, args ...any) {
	if fix != nil && !bytes.HasPrefix(f.text[offset:], []byte(fix.Old)) {
		fix = nil
	}
	key := findingKey{offset, code}
	if earlier := f.findings[key]; earlier == nil || earlier.Fix != nil && fix == nil {
		message := strings.ReplaceAll(fmt.Sprintf(format, args...), placeholder, "{{...}}")
		f.findings[key] = &Finding{Path: f.path, Code: code, Message: message, Fix: fix, offset: offset}
	}
}

// results gives the findings in order, with their lines and columns.
func (f *file) results() []Finding {
	pending := slices.SortedFunc(maps.Values(f.findings), func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.Code, b.Code))
	})
	var results []Finding
	for number, start := 1, 0; len(pending) > 0; number++ {
		end := lineEnd(f.text, start)
		ignored := bytes.Contains(f.text[start:end], []byte(ignoreMark))
		for column := 1; len(pending) > 0 && (pending[0].offset < end || end == len(f.text)); pending = pending[1:] {
			column += utf8.RuneCount(bytes.TrimPrefix(f.text[start:pending[0].offset], []byte(byteOrderMark)))
			start = pending[0].offset
			pending[0].Line, pending[0].Column = number, column
			if !ignored {
				results = append(results, *pending[0])
			}
		}
		start = end
	}
	return results
}

// lineEnd gives the start of the next line, after LF, CRLF or CR.
func lineEnd(text []byte, start int) int {
	at := bytes.IndexAny(text[start:], "\r\n")
	switch {
	case at < 0:
		return len(text)
	case bytes.HasPrefix(text[start+at:], []byte("\r\n")):
		return start + at + 2
	}
	return start + at + 1
}

// applyFixes gives the text with each fix made, and the findings that were fixed.
func applyFixes(text []byte, findings []Finding) (mended []byte, fixed []Finding) {
	done := 0
	for _, finding := range findings {
		if finding.Fix != nil && finding.offset >= done {
			mended = append(mended, text[done:finding.offset]...)
			mended = append(mended, finding.Fix.New...)
			done = finding.offset + len(finding.Fix.Old)
			finding.Fixed = true
			fixed = append(fixed, finding)
		}
	}
	return append(mended, text[done:]...), fixed
}
