package lint

import (
	"bytes"
	"errors"
	"iter"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/jinja"
	"github.com/saltgate/saltgate/normalize/saltyaml"
)

// The limits on what one file may cost: the bytes of all its renderings, and the items visited.
const (
	maxRendered = 16 << 20
	maxWork     = 2_000_000
)

// checkSLS checks each text that the file can give, until every branch has been seen.
func (f *file) checkSLS(isJinja bool) {
	afterMark := len(f.text) - len(bytes.TrimPrefix(f.text, []byte(byteOrderMark)))
	nodes := []jinja.Node{{Kind: jinja.Text, Span: jinja.Span{Start: afterMark, End: len(f.text)}}}
	if isJinja {
		parsed, ok := f.checkJinja()
		if !ok {
			return
		}
		nodes = parsed.Body
	}
	t := newTemplate(f.text, nodes)
	rendered := 0
	for _, b := range append([]*branch{t.body}, t.macros...) {
		for !b.done {
			r := &rendering{macro: b != t.body, reshaped: t.reshaped}
			t.render(b, r)
			r.blankHoles()
			f.checkRendering(r, t.hasTags)
			rendered += len(r.text) + len(b.parts)
			if rendered > maxRendered || f.work > maxWork {
				f.report(0, Unchecked, nil, "the file has too many branches or aliases to check them all")
				return
			}
		}
	}
}

var (
	// blockStart is a line that begins a top-level key.
	blockStart = regexp.MustCompile(`(?m)^[^\s#\-\]}]`)
	// targetMark is a sign that YAML may hold a target.
	targetMark = regexp.MustCompile(`\b(tgt|tgt_type|expr_form)\b['"]?\s*:`)
)

// checkRendering parses the text whole. Where a template has left it broken, the top-level blocks
// are parsed one by one, so that a single one goes unchecked.
func (f *file) checkRendering(r *rendering, templated bool) {
	whole := newDocument(f, r, 0, len(r.text))
	err := whole.check(r.text)
	if err == nil {
		return
	}
	if !templated {
		whole.cannotRead(r.text, err, Unreadable, "this is not valid YAML: %s")
	}
	r.reshaped = true
	starts := append(blockStart.FindAllIndex(r.text, -1), []int{len(r.text)})
	starts[0][0] = 0
	for i, start := range starts[:len(starts)-1] {
		text := r.text[start[0]:starts[i+1][0]]
		block := newDocument(f, r, start[0], starts[i+1][0])
		if err := block.check(text); err != nil && templated {
			block.cannotRead(text, err, Unchecked,
				"targets in this block are not checked, as it is not YAML without its Jinja: %s")
		}
	}
	if len(starts) == 1 && templated {
		whole.cannotRead(r.text, err, Unchecked,
			"targets here are not checked, as this is not YAML without its Jinja: %s")
	}
}

func (d *document) check(text []byte) error {
	root, err := saltyaml.Tree(text)
	if err != nil {
		return err
	}
	if d.isTop || d.looksLikeTop(root) {
		d.checkTop(root)
	}
	d.checkStates(root)
	return nil
}

// cannotRead reports text that is no YAML, if it may hold a target.
func (d *document) cannotRead(text []byte, err error, code Code, format string) {
	if mistake, ok := errors.AsType[*saltyaml.Error](err); ok && (d.isTop || targetMark.Match(text)) {
		d.report(d.word(&yaml.Node{Line: mistake.Line, Column: 1}).offset, code, nil, format, mistake.Message)
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// pairs yields the keys and values of a map, with aliases followed and merge keys spliced in.
// Any other node has none.
func (d *document) pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for queue := []*yaml.Node{n}; len(queue) > 0 && d.work <= maxWork; queue = queue[1:] {
			m := resolve(queue[0])
			for i := 0; m.Kind == yaml.MappingNode && i+1 < len(m.Content); i += 2 {
				key, value := resolve(m.Content[i]), resolve(m.Content[i+1])
				d.work++
				if key.Value == "<<" {
					queue = append(queue, d.items(value)...)
				} else if !yield(key, value) {
					return
				}
			}
		}
	}
}

// items gives the items of a list. Any other node is its own only item.
func (d *document) items(n *yaml.Node) []*yaml.Node {
	d.work += len(n.Content)
	if d.work > maxWork {
		return nil
	}
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}
