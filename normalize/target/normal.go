package target

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// source gives the target as the one string that positions count in.
func (s Spec) source() string {
	items, isList := itemsOf(s.Tgt)
	if !isList {
		return value.Str(s.Tgt)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Str(item)
	}
	if s.Type == Compound {
		return strings.Join(texts, " ")
	}
	return strings.Join(texts, ",")
}

func normalForm(spec, published Spec) api.Target {
	normal := api.Target{Tgt: spec.source(), TgtType: spec.Type}
	if spec.Type == Compound {
		normal.Tgt = singleSpaced(normal.Tgt)
	}
	if address, ok := pythonAddress(spec.Tgt); ok && spec.Type == IPCIDR {
		normal.Tgt = address.String()
	}
	if delimited(spec.Type) {
		normal.Delimiter = new(spec.delimiter())
	}
	if published.Type == Compound {
		normal.Compound = new(singleSpaced(published.source()))
	} else if compound, ok := asWord(spec, normal.Tgt); ok {
		normal.Compound = &compound
	}
	return normal
}

func singleSpaced(text string) string { return strings.Join(strings.FieldsFunc(text, space), " ") }

// prefixOf gives the prefix of a type's terms, or "" if it has none.
func prefixOf(spec Spec) string {
	for letter, tgtType := range prefixes {
		switch {
		case tgtType != spec.Type:
		case delimited(tgtType) && spec.delimiter() != defaultDelimiter:
			return string(letter) + spec.Delimiter + "@"
		default:
			return string(letter) + "@"
		}
	}
	return ""
}

// asWord writes a term as a compound's word, if that word reads back as the same term.
func asWord(spec Spec, pattern string) (text string, ok bool) {
	text = prefixOf(spec) + pattern
	unwritable := func(item any) bool {
		id, isText := item.(string)
		return !isText || strings.Contains(id, ",")
	}
	if items, isList := itemsOf(spec.Tgt); isList && slices.ContainsFunc(items, unwritable) {
		return "", false
	}
	tgtType, delimiter, read := readTerm(text)
	same := tgtType == spec.Type && read == pattern && (!delimited(tgtType) || delimiter == spec.delimiter())
	oneWord := !operator(text) && !strings.ContainsFunc(text, space)
	return text, same && oneWord && !onResources(tgtType) && !spec.ignoresDelimiter()
}

// Tree gives the parse tree, with nodegroups expanded.
func (t *Target) Tree() api.TargetNode { return t.root.describe() }

func (n *node) describe() api.TargetNode {
	described := api.TargetNode{Op: string(n.op), Position: n.start, Length: n.end - n.start}
	for _, child := range n.children {
		described.Children = append(described.Children, child.describe())
	}
	if t := n.term; t != nil {
		described.Tgt = t.source()
		described.TgtType = t.Type
		described.Nodegroup = t.word.group
		if delimited(t.Type) {
			described.Delimiter = t.delimiter()
		}
	}
	return described
}
