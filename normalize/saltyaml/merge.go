package saltyaml

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// pair is one entry of a map, which a merge key may have brought from elsewhere.
type pair struct {
	key, value *yaml.Node
	at         walkState
}

// flatten lists a map's entries: those that its merge keys bring, then its own, which win.
// Two merged maps that share a key both keep it, so that it is then refused as Salt refuses it.
func (d *decoder) flatten(n *yaml.Node, at walkState) ([]pair, error) {
	var merged, own []pair
	for entry := range slices.Chunk(n.Content, 2) {
		if !isPlain(entry[0], "<<") {
			own = append(own, pair{entry[0], entry[1], at})
			continue
		}
		pairs, err := d.merge(entry[1], at, true)
		if err != nil {
			return nil, err
		}
		merged = append(merged, pairs...)
	}
	if len(merged) == 0 {
		return own, nil
	}
	overridden := make(map[string]bool, len(own))
	for _, p := range own {
		overridden[keyText(p.key)] = true
	}
	merged = slices.DeleteFunc(merged, func(p pair) bool { return overridden[keyText(p.key)] })
	return append(merged, own...), nil
}

// merge lists the entries that the value of a merge key brings.
func (d *decoder) merge(n *yaml.Node, at walkState, mayBeList bool) ([]pair, error) {
	source, at, err := d.enter(n, at)
	switch {
	case err != nil:
		return nil, err
	case source.Kind == yaml.MappingNode:
		d.expanded += nodeWeight * len(source.Content)
		return d.flatten(source, at)
	case source.Kind != yaml.SequenceNode || !mayBeList:
		return nil, errorAt(n, "<< takes a map or a list of maps")
	}
	var all []pair
	for _, item := range slices.Backward(source.Content) {
		pairs, err := d.merge(item, at, false)
		if err != nil {
			return nil, err
		}
		all = append(all, pairs...)
	}
	return all, nil
}

func keyText(n *yaml.Node) string {
	if n.Kind == yaml.AliasNode {
		return n.Alias.Value
	}
	return n.Value
}
