// Package saltyaml reads YAML as Salt's loader does: YAML 1.1 scalars with Salt's exceptions,
// merge keys, and no key twice. It gives plain data only, as the types of package value, and does no I/O.
package saltyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/value"
)

// The limits on one document.
const (
	// MaxSize is the length of its text, in bytes.
	MaxSize = 4 << 20
	// MaxDepth is its nesting, with aliases expanded.
	MaxDepth = 200
	// MaxExpansion is what its aliases may add, counting each value as its text and nodeWeight bytes.
	MaxExpansion = 16 << 20

	// maxGrowth holds the aliases of a short text to so many times its length.
	maxGrowth  = 1000
	nodeWeight = 32
)

// ExpansionLimit is what Parse lets the aliases in a text of that length add, in bytes.
func ExpansionLimit(length int) int { return min(MaxExpansion, maxGrowth*length) }

// Error is a mistake in a document.
type Error struct {
	// Line counts from 1. It is 0 when the mistake has no one place.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func errorAt(n *yaml.Node, format string, args ...any) error {
	return &Error{Line: n.Line, Message: fmt.Sprintf(format, args...)}
}

// Parse decodes one document. An empty one is nil. Every error is an *Error.
func Parse(data []byte) (any, error) {
	root, err := Tree(data)
	if err != nil {
		return nil, err
	}
	return (&decoder{limit: ExpansionLimit(len(data))}).decode(root, walkState{})
}

// Tree parses one document and gives its top node, for callers that need positions.
// The top node of an empty document is an empty scalar.
func Tree(data []byte) (*yaml.Node, error) {
	if len(data) > MaxSize {
		return nil, &Error{Message: fmt.Sprintf("the document is larger than %d MiB", MaxSize>>20)}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.ScalarNode}, nil
	}
	if err != nil {
		return nil, syntaxError(err)
	}
	err = decoder.Decode(&second)
	if err == nil {
		return nil, errorAt(&second, "a second document starts here, and Salt reads only one")
	}
	if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err)
	}
	return first.Content[0], nil
}

func syntaxError(err error) error {
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		return &Error{Line: load.Mark.Line, Message: load.Message}
	}
	return &Error{Message: err.Error()}
}

// Decode gives the value of a node of a Tree. No two parts of the value share memory.
func Decode(n *yaml.Node) (any, error) {
	return (&decoder{limit: MaxExpansion}).decode(n, walkState{})
}

type decoder struct {
	expanded, limit int
}

// walkState says how a node was reached: how deep it lies, and whether through an alias.
type walkState struct {
	depth   int
	aliased bool
}

// enter follows an alias, and holds the walk to the limits.
func (d *decoder) enter(n *yaml.Node, at walkState) (*yaml.Node, walkState, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
		at.aliased = true
	}
	at.depth++
	if at.depth > MaxDepth {
		return nil, at, errorAt(n, "the data is nested more than %d deep, or an alias contains itself", MaxDepth)
	}
	if at.aliased {
		d.expanded += nodeWeight + len(n.Value)
		if d.expanded > d.limit {
			return nil, at, errorAt(n, "aliases expand to more than %d KiB, or an alias contains itself", d.limit>>10)
		}
	}
	return n, at, nil
}

func (d *decoder) decode(n *yaml.Node, at walkState) (any, error) {
	n, at, err := d.enter(n, at)
	switch {
	case err != nil:
		return nil, err
	case n.Kind == yaml.ScalarNode:
		return scalar(n)
	case n.Kind == yaml.SequenceNode && n.ShortTag() == "!!seq":
		return d.list(n, at)
	case n.Kind == yaml.MappingNode && n.ShortTag() == "!!map":
		return d.mapping(n, at)
	}
	return nil, notPlainData(n)
}

func notPlainData(n *yaml.Node) error {
	return errorAt(n, "the tag %.60s is not plain data", n.ShortTag())
}

func (d *decoder) list(n *yaml.Node, at walkState) (any, error) {
	list := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		list[i], err = d.decode(item, at)
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (d *decoder) mapping(n *yaml.Node, at walkState) (any, error) {
	pairs, err := d.flatten(n, at)
	if err != nil {
		return nil, err
	}
	m := &value.Map{}
	for _, p := range pairs {
		key, err := d.key(p)
		if err != nil {
			return nil, err
		}
		if m.Has(key) {
			return nil, errorAt(p.key, "the key %.80s is given twice", value.Repr(key))
		}
		v, err := d.decode(p.value, p.at)
		if err != nil {
			return nil, err
		}
		m.Append(key, v)
	}
	return m, nil
}

func (d *decoder) key(p pair) (any, error) {
	n, _, err := d.enter(p.key, p.at)
	switch {
	case err != nil:
		return nil, err
	case n.Kind != yaml.ScalarNode:
		return nil, errorAt(p.key, "a list or a map cannot be a key")
	case isPlain(n, "="):
		return n.Value, nil
	}
	return scalar(n)
}
