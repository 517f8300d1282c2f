package lint

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/spelling"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

// The rules for a top file's shape are those of top.Check, which stops at the first fault and knows no lines.
// So each part of the file is handed to it alone, inside a top file that is otherwise sound.

const subfilterKey = "subfilter"

// pillarOptions are the keys that only a pillar top has. Their values may be false there, and not in a state top.
var pillarOptions = []string{"order", "ignore_missing"}

// inStateTree goes by the usual names of folders, as nothing in a top file says which kind it is.
func inStateTree(path string) bool {
	absolute, _ := filepath.Abs(path)
	folders := strings.Split(filepath.ToSlash(absolute), "/")
	isStates := slices.Contains(folders, "salt") || slices.Contains(folders, "states")
	return isStates && !strings.Contains(strings.ToLower(absolute), "pillar")
}

func inBase(tgt, list any) *value.Map { return value.NewMap("base", value.NewMap(tgt, list)) }

// checkPart reports the fault of a top file at one of its nodes.
func (d *document) checkPart(at *yaml.Node, data any, settings top.Settings) {
	d.work += 10
	if fault, ok := errors.AsType[*top.Error](top.Check(data, settings)); ok {
		d.report(d.word(at).offset, Unreadable, nil, "%s", fault.Message)
	}
}

// outerForm gives a node's data without what is inside a map or a list. It fails where
// the template may make something else of the node.
func (d *document) outerForm(n *yaml.Node) (data any, known bool) {
	switch {
	case n.Kind == yaml.MappingNode:
		return value.NewMap("*", []any{}), true
	case n.Kind == yaml.SequenceNode:
		return slices.Repeat([]any{"name"}, min(len(n.Content), 1)), true
	case strings.Contains(n.Value, placeholder), n.Value == "" && (d.macro || d.reshaped || d.mayGoOn(n)):
		return nil, false
	}
	return d.scalar(n), true
}

// scalar gives the value of a key or an item. One that Salt cannot load is reported, and taken as text.
func (d *document) scalar(n *yaml.Node) any {
	if n.Kind != yaml.ScalarNode {
		d.report(d.word(n).offset, Unreadable, nil, "a list or a map cannot be a key: put it in quotes")
		return "key"
	}
	data, err := saltyaml.Decode(n)
	if mistake, ok := errors.AsType[*saltyaml.Error](err); ok {
		d.report(d.word(n).offset, Unreadable, nil, "%s: put it in quotes", mistake.Message)
		return "name"
	}
	return data
}

// isRoot reports whether a node at the top of the rendering is at the top of the real text too.
func (d *document) isRoot(n *yaml.Node) bool {
	return !d.macro && !d.reshaped && (n.Column == 1 || !d.holeBetween(0, d.at(n.Line, 1)))
}

func (d *document) checkFileShape(root *yaml.Node) {
	if root.Kind == yaml.MappingNode || len(d.holes) > 0 || !d.isRoot(root) {
		return
	}
	if data, known := d.outerForm(root); known {
		d.checkPart(root, data, top.Settings{})
	}
}

func (d *document) checkIncludeShape(key, list *yaml.Node) {
	if data, known := d.outerForm(list); known {
		d.checkPart(key, value.NewMap(key.Value, data), top.Settings{})
	}
	for _, item := range d.items(list) {
		if data, known := d.outerForm(resolve(item)); known && list.Kind == yaml.SequenceNode {
			d.checkPart(item, value.NewMap(key.Value, []any{data}), top.Settings{})
		}
	}
}

func (d *document) checkSectionShape(env, targets *yaml.Node) {
	if env.Value != "base" && !d.isRoot(env) {
		return
	}
	// Before a list, a hole may hold the target that the list belongs to.
	hidden := targets.Kind == yaml.SequenceNode && d.holeBetween(d.at(env.Line, 1), d.at(targets.Line, 1))
	if data, known := d.outerForm(targets); known && !hidden {
		d.checkPart(env, value.NewMap(d.scalar(env), data), top.Settings{})
	}
	d.checkMayBeEmpty(env, targets)
	for tgt, list := range d.pairs(targets) {
		d.checkMayBeEmpty(tgt, list)
		name := d.scalar(tgt)
		if data, known := d.outerForm(list); known {
			d.checkPart(tgt, inBase(name, data), top.Settings{})
		}
		d.checkItemShapes(name, list, 0)
	}
}

func (d *document) checkItemShapes(tgt any, list *yaml.Node, depth int) {
	if list.Kind != yaml.SequenceNode || depth > saltyaml.MaxDepth {
		return
	}
	for _, item := range d.items(list) {
		switch item = resolve(item); item.Kind {
		case yaml.MappingNode:
			d.checkOptionShape(tgt, item, depth)
		case yaml.SequenceNode:
			d.report(d.word(item).offset, Unreadable, nil,
				"Salt skips a list inside a target's list: give each state a dash of its own")
		default:
			if data, known := d.outerForm(item); known {
				d.checkPart(item, inBase(tgt, []any{data}), top.Settings{})
				d.checkStateName(item)
			}
		}
	}
}

// checkOptionShape checks a map in a target's list. Its keywords have their own checks, which can mend them.
func (d *document) checkOptionShape(tgt any, item *yaml.Node, depth int) {
	d.checkDuplicates(item)
	option := value.NewMap()
	var settings top.Settings
	for key, v := range d.pairs(item) {
		data, known := d.outerForm(v)
		keyword, _, _ := strings.Cut(key.Value, ":") // As in {match:grain}.
		switch {
		case !known || isKeyword(keyword):
			data = target.Compound
		case key.Value == subfilterKey:
		case slices.Contains(pillarOptions, key.Value):
			settings.Pillar = !inStateTree(d.path)
		default:
			d.checkOtherKey(key, v)
		}
		if key.Value == subfilterKey && (!known || v.Kind == yaml.MappingNode) {
			data = value.NewMap("*", []any{})
			d.checkSubfilterShapes(tgt, v, depth)
		}
		option.Set(d.scalar(key), data)
	}
	d.checkPart(item, inBase(tgt, []any{option}), settings)
}

func (d *document) checkSubfilterShapes(tgt any, subfilters *yaml.Node, depth int) {
	for inner, list := range d.pairs(subfilters) {
		name := d.scalar(inner)
		if data, known := d.outerForm(list); known {
			option := value.NewMap(inTop.keyword, target.Compound, subfilterKey, value.NewMap(name, data))
			d.checkPart(inner, inBase(tgt, []any{option}), top.Settings{})
		}
		d.checkItemShapes(name, list, depth+1)
	}
}

// checkOtherKey looks at a key that Salt passes over, unless it names an environment to take one state from.
func (d *document) checkOtherKey(key, v *yaml.Node) {
	_, nearMatch := spelling.Slips(inTop.keyword, key.Value)
	switch {
	case (nearMatch || key.Value == "type") && inTop.typeOf(v.Value) != "":
		d.report(d.word(key).offset, IgnoredKeyword, nil, inTop.otherwise+": write match", key.Value)
	case len(v.Content) > 0:
		d.report(d.word(key).offset, Unreadable, nil,
			"Salt applies nothing that is nested under `%s:`: a target's list holds only names", key.Value)
	}
}
