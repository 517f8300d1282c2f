package lint

import (
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// placeholder stands for the value of a Jinja expression. YAML takes it as a letter.
const placeholder = "\ue000"

// rendering is one text that a template can give, with the way back to the file.
type rendering struct {
	text   []byte
	pieces []piece
	// holes are the offsets of lines that are wholly an expression, and may stand for any YAML.
	holes []int
	// macro says that this is a macro's text, which may stand at any depth.
	macro bool
	// reshaped says that the real text may be indented or wrapped otherwise, so that a missing part proves nothing.
	reshaped bool
}

// piece is where a stretch of the rendering came from.
type piece struct {
	at, source int
	branch     *branch
}

func (r *rendering) write(text []byte, source int, b *branch) {
	if len(text) > 0 {
		r.pieces = append(r.pieces, piece{len(r.text), source, b})
		r.text = append(r.text, text...)
	}
}

var hole = regexp.MustCompile(`(?m)^[ \t]*` + placeholder + `[ \t` + placeholder + `]*(#.*)?\r?$`)

// blankHoles empties the lines that hold nothing but expressions.
func (r *rendering) blankHoles() {
	for _, at := range hole.FindAllIndex(r.text, -1) {
		r.holes = append(r.holes, at[0])
		copy(r.text[at[0]:at[1]], strings.Repeat(" ", at[1]-at[0]))
	}
}

// origin gives the offset in the file of an offset in the rendering, and its branch.
func (r *rendering) origin(at int) (int, *branch) {
	i := sort.Search(len(r.pieces), func(i int) bool { return r.pieces[i].at > at })
	if i == 0 {
		return 0, nil
	}
	p := r.pieces[i-1]
	return p.source + at - p.at, p.branch
}

// document is a part of a rendering that has been parsed as YAML.
type document struct {
	*file
	*rendering
	// lines holds the offset in the rendering of each of its lines, and last the latest position found.
	lines []int
	last  struct{ line, column, at int }
}

// yamlBreak is all that ends a line for the YAML parser.
var yamlBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

func newDocument(f *file, r *rendering, start, end int) *document {
	d := &document{file: f, rendering: r, lines: []int{start}}
	for _, at := range yamlBreak.FindAllIndex(r.text[start:end], -1) {
		d.lines = append(d.lines, start+at[1])
	}
	return d
}

// at gives the offset in the rendering of a line and a column. It walks from the last answer,
// so that a file on one long line costs no more than another.
func (d *document) at(line, column int) int {
	line = min(max(line, 1), len(d.lines))
	text := d.rendering.text
	last := &d.last
	if last.line != line {
		last.line = line
		last.column = 1
		last.at = d.lines[line-1]
	}
	for ; last.column < column && last.at < len(text); last.column++ {
		_, size := utf8.DecodeRune(text[last.at:])
		last.at += size
	}
	for ; last.column > max(column, 1); last.column-- {
		_, size := utf8.DecodeLastRune(text[:last.at])
		last.at -= size
	}
	return last.at
}

// word gives a node's text and place. A word's place is inside its quotes.
func (d *document) word(n *yaml.Node) word {
	at := d.at(n.Line, n.Column)
	quoted := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if quoted {
		at++
	}
	offset, _ := d.origin(at)
	return word{text: n.Value, offset: min(offset, len(d.file.text)), quoted: quoted}
}

// spansBranches reports whether a scalar is put together by loops or conditions, so that
// one rendering says little of it.
func (d *document) spansBranches(n *yaml.Node) bool {
	at := d.at(n.Line, n.Column)
	_, first := d.origin(at)
	for left := len(strings.Join(strings.Fields(n.Value), "")); left > 0 && at < len(d.rendering.text); at++ {
		d.work++
		if d.work > maxWork {
			return true
		}
		if _, b := d.origin(at); b != first {
			return true
		}
		if !strings.ContainsRune(blanks, rune(d.rendering.text[at])) {
			left--
		}
	}
	return false
}

// hasHole reports whether a hole lies between a key and the first line after its list.
func (d *document) hasHole(key, list *yaml.Node) bool {
	return d.holeBetween(d.at(key.Line, 1), d.lines[min(lastLine(list), len(d.lines)-1)])
}

// mayGoOn reports whether a hole lies in a node, or between it and whatever comes next.
func (d *document) mayGoOn(n *yaml.Node) bool {
	end := len(d.rendering.text)
	if line := lastLine(n); line < len(d.lines) {
		end = d.lines[line] + len(noContent.Find(d.rendering.text[d.lines[line]:]))
	}
	return d.holeBetween(d.at(n.Line, 1), end)
}

// noContent is a run of white space and comments.
var noContent = regexp.MustCompile(`^(\s|#[^\r\n]*)*`)

func (d *document) holeBetween(start, end int) bool {
	i := sort.SearchInts(d.holes, start)
	return i < len(d.holes) && d.holes[i] <= end
}

func lastLine(n *yaml.Node) int {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Line
}
