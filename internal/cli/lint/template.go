package lint

import (
	"regexp"
	"slices"
	"strings"
)

// maxNesting bounds the Jinja blocks inside one another.
const maxNesting = 100

// branch is a run of template that is rendered whole or not at all.
type branch struct {
	parts []part
	// done says that it, and every branch inside it, has been rendered.
	done bool
}

// part is a token, or else a choice between branches.
type part struct {
	token
	choice []*branch
}

// template is a file's Jinja as a tree.
type template struct {
	text []byte
	body *branch
	// macros are rendered on their own, as nothing tells where they will be put.
	macros []*branch
	rest   []token
}

var (
	statementName = regexp.MustCompile(`^\s*(\w*)`)
	// blockSet is a set statement without a value, which takes the text up to endset.
	blockSet = regexp.MustCompile(`^\s*set\s+[\w.,\s]+(\|[^=]*)?-?$`)
)

// parseTemplate reports false for blocks that are nested too deep.
func parseTemplate(text []byte, tokens []token) (*template, bool) {
	t := &template{text: text, body: &branch{}, rest: tokens}
	for len(t.rest) > 0 {
		if t.read(t.body, 0) == tooDeep {
			return nil, false
		}
	}
	return t, true
}

const tooDeep = "too deep"

// read fills a branch, and gives the name of the statement that ended it.
func (t *template) read(b *branch, depth int) (endedBy string) {
	if depth > maxNesting {
		return tooDeep
	}
	for len(t.rest) > 0 && endedBy != tooDeep {
		next := t.rest[0]
		t.rest = t.rest[1:]
		if next.kind != statementToken {
			b.parts = append(b.parts, part{token: next})
			continue
		}
		code := t.text[next.start:next.end]
		switch name := string(statementName.FindSubmatch(code)[1]); {
		case slices.Contains([]string{"elif", "else", "endif", "endfor", "endmacro", "endset", "endload"}, name):
			return name
		case name == "if" || name == "for":
			var choice []*branch
			for endedBy = "else"; endedBy == "else" || endedBy == "elif"; {
				choice = append(choice, &branch{})
				endedBy = t.read(choice[len(choice)-1], depth+1)
			}
			b.parts = append(b.parts, part{choice: choice})
		case name == "macro":
			t.macros = append(t.macros, &branch{})
			endedBy = t.read(t.macros[len(t.macros)-1], depth+1)
		case strings.HasPrefix(name, "load_") || blockSet.Match(code):
			endedBy = t.read(&branch{}, depth+1) // Its text is data for the template.
		case name == "include":
			b.parts = append(b.parts, part{token: token{expressionToken, next.start, next.end}})
		}
	}
	if endedBy == tooDeep {
		return tooDeep
	}
	return ""
}

// render writes one of the texts that a branch can give: at each choice, the first branch that
// is not done yet. So a few renderings cover every line.
func (t *template) render(b *branch, r *rendering) {
	b.done = true
	for _, p := range b.parts {
		switch {
		case p.choice != nil:
			pending := func(b *branch) bool { return !b.done }
			chosen := slices.IndexFunc(p.choice, pending)
			if chosen < 0 {
				chosen = len(p.choice) - 1
			}
			t.render(p.choice[chosen], r)
			b.done = b.done && !slices.ContainsFunc(p.choice, pending)
		case p.kind == textToken:
			r.write(t.text[p.start:p.end], p.start, b)
		default:
			r.write([]byte(placeholder), p.start-2, b)
		}
	}
}
