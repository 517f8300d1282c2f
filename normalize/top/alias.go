package top

import (
	"cmp"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// When a target of a state top matches, Salt takes the last key out of each map in its list.
// A list that is used again through a YAML alias has then lost its match item, so the later
// target is read as a compound. To follow that, aliased items are one object here too.

// identityKey carries an item's identity through decoding, which copies. No YAML text can hold it.
const identityKey = "\xff"

// decodeShared decodes a tree, so that a map in a list is the same *value.Map wherever an alias repeats it.
func decodeShared(root *yaml.Node) (any, error) {
	markItems(root, map[*yaml.Node]bool{})
	data, err := saltyaml.Decode(root)
	shareItems(data, map[any]*value.Map{})
	return data, err
}

func markItems(n *yaml.Node, marked map[*yaml.Node]bool) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && n.Content[i-1].Value == "<<" {
			continue
		}
		markItems(child, marked)
		if child.Kind == yaml.AliasNode {
			child = child.Alias
		}
		if n.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode && !marked[child] {
			marked[child] = true
			child.Content = append(child.Content, quoted(identityKey), quoted(strconv.Itoa(len(marked))))
		}
	}
}

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.SingleQuotedStyle, Tag: "!!str", Value: text}
}

// shareItems takes the marks out again, and gives the one object that stands for v.
func shareItems(v any, shared map[any]*value.Map) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = shareItems(item, shared)
		}
	case *value.Map:
		identity := v.Delete(identityKey)
		for _, inner := range v.All() {
			shareItems(inner, shared)
		}
		if first := shared[identity]; first != nil {
			return first
		}
		if identity != nil {
			shared[identity] = v
		}
	}
	return v
}

// leftovers holds what is left of each item that a match has used.
type leftovers map[*value.Map]*value.Map

// current gives the entry as Salt finds it now.
func (l leftovers) current(e *Entry) *Entry {
	items := make([]any, len(e.list))
	changed := false
	for i, item := range e.list {
		items[i] = item
		if option, _ := item.(*value.Map); l[option] != nil {
			items[i] = l[option]
			changed = true
		}
	}
	if !changed {
		return e
	}
	return e.reader.entry(e.File, e.Saltenv, e.Spec.Tgt, items)
}

func (l leftovers) use(e *Entry) {
	for _, item := range e.list {
		if option, ok := item.(*value.Map); ok {
			left := cmp.Or(l[option], option).Clone()
			left.Delete(subfilterKey)
			if entries := left.Entries(); len(entries) > 0 {
				left.Delete(entries[len(entries)-1].Key)
			}
			l[option] = left
		}
	}
}
