package top

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/normalize/jinja"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// ErrNeedsMinion says that a file is a template, whose data only Salt can work out, for one minion at a time.
var ErrNeedsMinion = errors.New("the file is a template, which Salt renders for each minion")

// Renderer is the name of saltgate's renderer, with which a file may use any of the Keywords.
const Renderer = "saltgate"

// Keywords are the three words for a target's type.
var Keywords = []string{"tgt_type", "expr_form", matchKey}

// Renderers gives the names in a file's shebang, or else those in the master's renderer setting.
// As in Salt, a shebang after a byte order mark is none.
func Renderers(text []byte, opts *value.Map) []string {
	pipe := cmp.Or(opts.Text("renderer"), "jinja|yaml")
	line, _, _ := bytes.Cut(text, []byte("\n"))
	if own, ok := strings.CutPrefix(string(line), "#!"); ok && !strings.HasPrefix(own, "/") {
		pipe = strings.TrimSpace(own)
	}
	if data, template, old := strings.Cut(pipe, "_"); old && template == "jinja" {
		return []string{template, data}
	}
	names := strings.Split(pipe, "|")
	for i, stage := range names {
		names[i], _, _ = strings.Cut(strings.TrimSpace(stage), " ")
	}
	return names
}

// Parse gives the data of a top file that is the same for every minion. For one with Jinja,
// or with any renderer but yaml and saltgate's own, the error is ErrNeedsMinion.
func Parse(file File, text []byte, opts *value.Map) (any, error) {
	if !utf8.Valid(text) {
		return nil, file.fails(Raises, "the file is not UTF-8, which is all that Salt reads")
	}
	stages := Renderers(text, opts)
	if stages[0] == "jinja" && !mayHoldJinja(text, opts) {
		stages = stages[1:]
	}
	switch {
	case slices.Equal(stages, []string{"yaml"}):
		return ParseYAML(file, text)
	case slices.Equal(stages, []string{"yaml", Renderer}):
		return parseAnyKeyword(file, text)
	}
	return nil, ErrNeedsMinion
}

// ParseYAML gives the data of a top file whose template Salt has rendered.
func ParseYAML(file File, text []byte) (data any, err error) {
	root, err := saltyaml.Tree(text)
	if err == nil {
		data, err = decodeShared(root)
	}
	if err != nil {
		return nil, file.fails(Unrenderable, "%s", err)
	}
	return data, nil
}

func parseAnyKeyword(file File, text []byte) (any, error) {
	data, err := saltyaml.Parse(text)
	if err != nil {
		return nil, file.fails(Unrenderable, "%s", err)
	}
	sections, _ := data.(*value.Map)
	for _, targets := range sections.All() {
		if err := rewriteKeywords(file, targets); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// mayHoldJinja is also true when the master's settings or the file's own change the marks by which Jinja is known.
func mayHoldJinja(text []byte, opts *value.Map) bool {
	for _, setting := range []string{"jinja_env", "jinja_sls_env"} {
		for name := range opts.Map(setting).Named() {
			if jinja.ChangesSyntax(name) {
				return true
			}
		}
	}
	return jinja.HasOwnSyntax(text) || slices.ContainsFunc([]string{"{{", "{%", "{#"}, func(mark string) bool {
		return bytes.Contains(text, []byte(mark))
	})
}

// rewriteKeywords does to a section what saltgate's renderer does: the other words become match.
func rewriteKeywords(file File, section any) error {
	targets, _ := section.(*value.Map)
	for tgt, list := range targets.All() {
		items, ok := list.([]any)
		given := value.NewMap()
		for _, item := range items {
			option, _ := item.(*value.Map)
			if err := rewriteKeywords(file, option.Get(subfilterKey)); err != nil {
				return err
			}
			for key, v := range option.Named() {
				if slices.Contains(Keywords, key) {
					given.Set(key, v)
				}
			}
		}
		if !ok || given.Len() == 0 || given.Len() == 1 && given.Has(matchKey) {
			continue
		}
		chosen, agree := agreedType(given)
		if !agree {
			return file.fails(Unrenderable, "the target %s has the keywords %s, which disagree",
				value.Repr(tgt), value.Repr(given))
		}
		targets.Set(tgt, withType(items, chosen))
	}
	return nil
}

func agreedType(given *value.Map) (chosen any, agree bool) {
	for _, v := range given.All() {
		if v == nil || v == "" {
			continue
		}
		if chosen != nil && !value.Equal(chosen, v) {
			return nil, false
		}
		chosen = v
	}
	return chosen, true
}

// withType takes the keywords out of a list, and puts one match item at its end.
func withType(items []any, chosen any) []any {
	items = slices.DeleteFunc(items, func(item any) bool {
		option, ok := item.(*value.Map)
		if !ok {
			return false
		}
		for _, keyword := range Keywords {
			option.Delete(keyword)
		}
		return option.Len() == 0
	})
	if chosen == nil {
		return items
	}
	return append(items, value.NewMap(matchKey, chosen))
}
