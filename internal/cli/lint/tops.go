package lint

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
)

var (
	// plainName is what a state's function or a pillar's key looks like, and most targets do not.
	plainName = regexp.MustCompile(`^[\w./` + placeholder + `-]*$`)
	// stateFunction keeps a state file that happens to be called top.sls from being read as a top file.
	stateFunction = regexp.MustCompile(`^(cmd|file|local|module|pkg|runner|salt|service|user|wheel)(\.[a-z_]+)*$`)
)

// looksLikeTop knows a top file under another name by a pattern in its base section.
func (d *document) looksLikeTop(root *yaml.Node) bool {
	for env, targets := range d.pairs(root) {
		for tgt, list := range d.pairs(targets) {
			if env.Value == "base" && list.Kind == yaml.SequenceNode && !plainName.MatchString(tgt.Value) {
				return true
			}
		}
	}
	return false
}

// checkTop checks a top file's sections. A macro may give targets without a section.
func (d *document) checkTop(root *yaml.Node, macro bool) {
	d.checkDuplicates(root)
	for env, targets := range d.pairs(root) {
		switch {
		case env.Value == "include":
			for _, item := range d.items(targets) {
				d.includes = append(d.includes, item.Value)
			}
		case macro && targets.Kind == yaml.SequenceNode:
			d.checkEntry(env, targets, 0)
		default:
			d.checkDuplicates(targets)
			for tgt, list := range d.pairs(targets) {
				if env.Value == "base" || !stateFunction.MatchString(tgt.Value) {
					d.checkEntry(tgt, list, 0)
				}
				if env.Value == "base" && isNoList(list) {
					d.report(d.word(tgt).offset, Unreadable, nil,
						"the states of a target must be a list, or Salt refuses the whole top file: "+
							"begin each with a dash")
				}
			}
		}
	}
}

// isNoList is false for what a template may yet make a list.
func isNoList(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode || n.Value != "" && !strings.Contains(n.Value, placeholder)
}

func (d *document) checkEntry(tgt, list *yaml.Node, depth int) {
	args := d.arguments(list)
	if args.find("tgt") != nil || depth > saltyaml.MaxDepth {
		return
	}
	d.checkUse(args.use(tgt, d.hasHole(tgt, list)), inTop.orAny(d.anyKeyword))
	for _, arg := range args.named {
		if arg.key.Value == "subfilter" {
			for inner, list := range d.pairs(arg.value) {
				d.checkEntry(inner, list, depth+1)
			}
		}
	}
}

// checkDuplicates finds a key that is given twice in one branch of the template.
func (d *document) checkDuplicates(m *yaml.Node) {
	type place struct {
		key    string
		branch *branch
	}
	seen := map[place]bool{}
	for i := 0; m.Kind == yaml.MappingNode && i < len(m.Content) && d.work <= maxWork; i += 2 {
		key := m.Content[i]
		_, b := d.origin(d.at(key.Line, key.Column))
		d.work++
		if seen[place{key.Value, b}] && key.Value != "<<" && !strings.Contains(key.Value, placeholder) {
			d.report(d.word(key).offset, DuplicateTarget, nil,
				"%q is given twice, so Salt refuses the whole top file: join the two", key.Value)
		}
		seen[place{key.Value, b}] = true
	}
}
