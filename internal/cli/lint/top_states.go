package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// checkStateName reports a name that Salt will look for in vain. Most names cannot be judged, since another root
// or a git remote may have the file.
func (d *document) checkStateName(item *yaml.Node) {
	if found := joined.FindStringSubmatch(item.Value); found != nil && isKeyword(found[1]) {
		return // That is missing_space.
	}
	advice := ""
	switch name := item.Value; {
	case strings.Contains(name, "- "):
		advice = "give each state a line of its own, with the dashes in one column"
	case strings.ContainsAny(name, " \t,") && !strings.Contains(name, "["):
		advice = "give each state a dash of its own"
	case strings.HasSuffix(name, ".sls"):
		advice = "leave out `.sls`"
	case strings.HasPrefix(name, "salt://"):
		advice = "leave out `salt://`"
	case strings.Contains(name, ":"):
		advice = "to take it from another environment, put a space after the colon"
	}
	if advice != "" && !d.hasState(item.Value) {
		d.report(d.word(item).offset, Unreadable, nil, "Salt looks for a state named %.60q: %s", item.Value, advice)
	}
}

// hasState reports whether the top file's folder has a state of this name.
func (f *file) hasState(name string) bool {
	stem := filepath.Join(filepath.Dir(f.path), strings.ReplaceAll(name, ".", "/"))
	return slices.ContainsFunc([]string{stem + ".sls", filepath.Join(stem, "init.sls")}, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// checkMayBeEmpty reports an environment or a target that has nothing under it unless one condition holds.
// Salt then refuses the whole file, even for a minion that the target does not match.
func (d *document) checkMayBeEmpty(key, body *yaml.Node) {
	if len(body.Content) == 0 || d.macro || d.reshaped || d.mayGoOn(body) || d.hasHole(key, body) {
		return
	}
	_, own := d.origin(d.at(key.Line, key.Column))
	condition := d.conditionOf(body.Content[0], own)
	outside := func(n *yaml.Node) bool { return d.conditionOf(n, own) != condition }
	if condition != nil && !slices.ContainsFunc(body.Content, outside) {
		d.report(d.word(key).offset, Unreadable, nil, "%.60q has nothing under it when its `if` is false, and Salt "+
			"then refuses the whole top file: move it inside the `if`, or add an `else`", key.Value)
	}
}

// conditionOf gives the branch of an `if` without an `else` that holds a node and lies directly in another, or nil.
func (d *document) conditionOf(n *yaml.Node, outer *branch) *branch {
	_, b := d.origin(d.at(n.Line, n.Column))
	for b != nil && b.outer != outer {
		b = b.outer
	}
	if b == nil || !b.optional {
		return nil
	}
	return b
}
