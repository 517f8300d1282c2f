package lint

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// arguments is a list of names and one-key maps, as under a target or a state's function, or one map.
type arguments struct {
	*document
	named []argument
	bare  []*yaml.Node
}

type argument struct{ key, value *yaml.Node }

func (d *document) arguments(list *yaml.Node) arguments {
	args := arguments{document: d}
	for _, item := range d.items(list) {
		item = resolve(item)
		if item.Kind == yaml.ScalarNode {
			args.bare = append(args.bare, item)
		}
		for key, value := range d.pairs(item) {
			args.named = append(args.named, argument{key, value})
		}
	}
	return args
}

// find gives the last value of a key, or nil.
func (a arguments) find(key string) (found *yaml.Node) {
	for _, arg := range a.named {
		if arg.key.Value == key {
			found = arg.value
		}
	}
	return found
}

func (a arguments) text(key string) string {
	if found := a.find(key); found != nil {
		return found.Value
	}
	return ""
}

// function gives the plain word that names the function when the key names only the module.
func (a arguments) function() string {
	for _, item := range a.bare {
		if !joined.MatchString(item.Value) {
			return item.Value
		}
	}
	return ""
}

// joined is a key and its value that YAML takes as one word.
var joined = regexp.MustCompile(`^([\w-]+)\s*[:=]\s*(\S+)$`)

// use gathers what the arguments say of a target, which may be nil. hole says that a Jinja expression fills
// a whole line among the arguments, and so may add any others.
func (a arguments) use(tgt *yaml.Node, hole bool) use {
	u := use{typeUnknown: hole}
	if tgt != nil && (tgt.Value != "" || tgt.Style != 0 || tgt.Kind != yaml.ScalarNode || !hole) {
		u.tgt = a.word(tgt)
		u.value, _ = saltyaml.Decode(tgt)
		u.known = (!hole || tgt.Kind == yaml.ScalarNode) && !a.spansBranches(tgt)
	}
	words := a.bare
	for _, arg := range a.named {
		switch {
		case arg.key.Value == "tgt" && arg.value != tgt:
			u.known = false // There are several, from branches that may never meet.
		case arg.key.Value == "delimiter":
			u.delimiter = &keyword{name: a.word(arg.key), value: a.word(arg.value)}
		case isKeyword(arg.key.Value):
			u.keywords = append(u.keywords, keyword{name: a.word(arg.key), value: a.typeWord(arg.value, hole)})
		case strings.Contains(arg.key.Value, placeholder):
			u.typeUnknown = true
		case arg.value.Value == "":
			words = append(words, arg.key) // As in {match:grain}.
		}
	}
	for _, item := range words {
		if found := joined.FindStringSubmatchIndex(item.Value); found != nil && isKeyword(item.Value[:found[3]]) {
			whole := a.word(item)
			u.keywords = append(u.keywords, keyword{
				name:      whole.part(0, found[3]),
				value:     whole.part(found[4], found[5]),
				separator: item.Value[found[3]:found[4]],
			})
		}
	}
	return u
}

// typeWord gives a keyword's value. One that is null is empty, unless a hole may fill it.
func (a arguments) typeWord(n *yaml.Node, hole bool) word {
	w := a.word(n)
	switch v, _ := saltyaml.Decode(n); {
	case v == nil && hole:
		w.text = placeholder
	case v == nil:
		w.text = ""
	default:
		w.text = value.Str(v)
	}
	return w
}
