package lint

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
)

var (
	// plainName is what a state's function or a pillar's key looks like, and most targets do not.
	plainName = regexp.MustCompile(`^[\w./` + placeholder + `-]*$`)
	// stateFunction keeps a state file that happens to be called top.sls from being read as a top file.
	stateFunction = regexp.MustCompile(`^((cmd|file|local|module|pkg|runner|salt|service|user|wheel)(\.[a-z_]+)*|` +
		`(archive|cron|git|group|pip|pkgrepo|sysctl|test)\.[a-z_]+)$`)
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

// declaresState reports whether a section is a state's declaration, and no environment.
func (d *document) declaresState(env, body *yaml.Node) bool {
	found := stateFunction.MatchString(body.Value)
	for key := range d.pairs(body) {
		found = found || stateFunction.MatchString(key.Value)
	}
	return found && env.Value != "base"
}

// checkTop checks a top file's sections. A macro may give targets without a section.
func (d *document) checkTop(root *yaml.Node) {
	d.checkDuplicates(root)
	d.checkFileShape(root)
	for env, targets := range d.pairs(root) {
		// In a file that only looks like a top file, other keys than base may be anything.
		isSection := (d.isTop || env.Value == "base") && !d.declaresState(env, targets)
		switch {
		case env.Value == "include":
			d.checkIncludeShape(env, targets)
			for _, item := range d.items(targets) {
				d.includes = append(d.includes, item.Value)
			}
		case d.macro && targets.Kind == yaml.SequenceNode:
			d.checkEntry(env, targets, 0)
		default:
			d.checkDuplicates(targets)
			if isSection {
				d.checkSectionShape(env, targets)
			}
			for tgt, list := range d.pairs(targets) {
				if isSection || !stateFunction.MatchString(tgt.Value) {
					d.checkEntry(tgt, list, 0)
				}
			}
		}
	}
}

func (d *document) checkEntry(tgt, list *yaml.Node, depth int) {
	args := d.arguments(list)
	if args.find("tgt") != nil || depth > saltyaml.MaxDepth {
		return
	}
	d.checkUse(args.use(tgt, d.hasHole(tgt, list)), inTop.orAny(d.anyKeyword))
	for _, arg := range args.named {
		if arg.key.Value == subfilterKey {
			d.checkDuplicates(arg.value)
			for inner, list := range d.pairs(arg.value) {
				d.checkEntry(inner, list, depth+1)
			}
		}
	}
}

// checkDuplicates finds a key that is given twice, where one of the two is never rendered without the other.
func (d *document) checkDuplicates(m *yaml.Node) {
	seen := map[string][]*branch{}
	for i := 0; m.Kind == yaml.MappingNode && i < len(m.Content) && d.work <= maxWork; i += 2 {
		key := m.Content[i]
		if key.Value == "<<" || strings.Contains(key.Value, placeholder) {
			continue
		}
		_, b := d.origin(d.at(key.Line, key.Column))
		d.work += 1 + len(seen[key.Value])
		meets := func(other *branch) bool { return b.within(other) || other.within(b) }
		if slices.ContainsFunc(seen[key.Value], meets) {
			d.report(d.word(key).offset, DuplicateTarget, nil,
				"%q is given twice, so Salt refuses the whole top file: join the two", key.Value)
		}
		seen[key.Value] = append(seen[key.Value], b)
	}
}
