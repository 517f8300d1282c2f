package lint

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/jinja"
)

// branch is a run of template that is rendered whole or not at all.
type branch struct {
	parts []part
	// outer is the branch that this one lies in, or nil.
	outer *branch
	// optional says that it belongs to an if without an else.
	optional bool
	// done says that it, and every branch inside it, has been rendered.
	done bool
}

// within reports whether the other branch is rendered whenever this one is.
func (b *branch) within(other *branch) bool {
	for b != nil && b != other {
		b = b.outer
	}
	return b == other
}

// part is literal text, a tag that prints something, or else a choice between branches.
type part struct {
	jinja.Span
	literal bool
	choice  []*branch
}

// template is what a file's Jinja can print, as a tree.
type template struct {
	text []byte
	body *branch
	// macros are rendered on their own, as nothing tells where they will be put.
	macros []*branch
	// reshaped says that a filter, a macro or another template works on some of the text.
	hasTags, reshaped bool
}

func newTemplate(text []byte, nodes []jinja.Node) *template {
	t := &template{text: text, body: &branch{}}
	t.fill(t.body, nodes)
	return t
}

func (t *template) fill(b *branch, nodes []jinja.Node) {
	for _, n := range nodes {
		t.hasTags = t.hasTags || n.Kind != jinja.Text
		if n.Kind == jinja.Statement {
			t.addStatement(b, n)
		} else {
			b.parts = append(b.parts, part{Span: n.Span, literal: n.Kind == jinja.Text})
		}
	}
}

// addStatement passes over the text of set and load_yaml, which is data for the template.
func (t *template) addStatement(b *branch, n jinja.Node) {
	switch n.Tag {
	case "if", "for":
		var choice []*branch
		for _, body := range n.Bodies {
			inner := &branch{outer: b, optional: n.Tag == "if" && !n.HasElse}
			t.fill(inner, body)
			choice = append(choice, inner)
		}
		b.parts = append(b.parts, part{choice: choice})
	case "macro":
		macro := &branch{}
		t.macros = append(t.macros, macro)
		t.fill(macro, n.Bodies[0])
	case "include", "print":
		b.parts = append(b.parts, part{Span: n.Span})
	case "with", "autoescape", "profile", "block":
		t.fill(b, n.Bodies[0])
	case "filter", "call":
		t.reshaped = true
		t.fill(b, n.Bodies[0])
	case "extends":
		t.reshaped = true
	}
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
		case p.literal:
			r.write(t.text[p.Start:p.End], p.Start, b)
		default:
			r.write([]byte(placeholder), p.Start, b)
		}
	}
}
