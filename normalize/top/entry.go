package top

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// The words that mean something in a target's list.
const (
	matchKey     = "match"
	subfilterKey = "subfilter"
)

// DataType matches on a minion's own data store. Top files have it, and jobs' targets here do not.
const DataType = "data"

// Entry is one target of a top file with its list.
type Entry struct {
	// File is where the list was read, and Saltenv the section that it stands in.
	File    File
	Saltenv string
	// Spec is the target, with the type that Salt takes: that of the last match item, or compound.
	Spec target.Spec
	// Items are the states and subfilters, in order.
	Items []Item
	// Ignored holds the keys of the items that Salt passes over without a word, such as tgt_type.
	Ignored []string
	// IgnoreMissing lets the SLS files of a pillar top's entry be absent.
	IgnoreMissing bool

	reader  *reader
	list    []any
	matcher *target.Matcher
	order   int64
	// typeError is raised when the target is tried, and itemError when it has matched.
	typeError, itemError error
}

// Item is a state, or else a nested target that is tried when the entry has matched.
type Item struct {
	Saltenv, SLS string
	Subfilter    *Entry
}

func (r *reader) entries(s *section) ([]*Entry, error) {
	env, named := s.env.(string)
	var entries []*Entry
	for tgt, list := range s.lists.All() {
		file, _ := s.files.Get(tgt).(File)
		items, iterable := value.Iterate(list)
		switch {
		case r.Pillar && !iterable:
			return nil, file.fails(Unrenderable, "the target %s has no list of SLS names", value.Repr(tgt))
		case r.Pillar:
		case !named || env == "":
			return nil, file.fails(Malformed, "the environment %s must be a name: put it in quotes", value.Repr(s.env))
		default:
			if err := verify(file, tgt, list); err != nil {
				return nil, err
			}
		}
		if r.Saltenv == "" || r.Saltenv == env {
			entries = append(entries, r.entry(file, value.Str(s.env), tgt, items))
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.order, b.order) })
	return entries, nil
}

// verify is Salt's own check of a state top file.
func verify(file File, tgt, list any) error {
	items, ok := list.([]any)
	if list == nil {
		return file.fails(Malformed, "the target %s has nothing under it: list its states, or remove it",
			value.Repr(tgt))
	}
	if !ok {
		return file.fails(Malformed, "the states of the target %s must be a list: begin each with a dash and a space",
			value.Repr(tgt))
	}
	for _, item := range items {
		if item == "" {
			return file.fails(Malformed, "the target %s lists an empty name", value.Repr(tgt))
		}
		option, _ := item.(*value.Map)
		for key, v := range option.All() {
			if v == nil && key != matchKey {
				return file.fails(Malformed, "under the target %s, `%s:` has no value: a state's name takes no colon",
					value.Repr(tgt), value.Str(key))
			}
			if !value.Truthy(v) {
				return file.fails(Malformed, "under the target %s, %s has the empty value %s",
					value.Repr(tgt), value.Str(key), value.Repr(v))
			}
		}
	}
	return nil
}

func (r *reader) entry(file File, env string, tgt any, items []any) *Entry {
	e := &Entry{File: file, Saltenv: env, Spec: target.Spec{Tgt: tgt, Type: target.Compound}, reader: r, list: items}
	for _, item := range items {
		if option, _ := item.(*value.Map); option.Has(matchKey) {
			e.Spec.Type = value.Str(option.Get(matchKey))
		}
		if r.Pillar {
			e.addPillarItem(item)
		} else {
			r.addStateItem(e, item)
		}
	}
	spec := e.Spec
	switch {
	case spec.Type != DataType && !r.Targeting.Knows(spec.Type):
		e.typeError = e.unknownType()
	case spec.Type == target.Nodegroup:
		spec = target.Spec{Tgt: []any{"N@" + value.Str(tgt)}, Type: target.Compound}
	}
	e.matcher = target.Compile(spec, r.targeting())
	return e
}

func (e *Entry) unknownType() error {
	return e.File.fails(Raises, "the target %s has `match: %s`, which is no type that Salt knows",
		value.Repr(e.Spec.Tgt), e.Spec.Type)
}

func (e *Entry) addPillarItem(item any) {
	if name, ok := item.(string); ok {
		e.Items = append(e.Items, Item{Saltenv: e.Saltenv, SLS: name})
	}
	option, _ := item.(*value.Map)
	for key, v := range option.All() {
		switch key {
		case matchKey:
		case "order":
			switch v.(type) {
			case nil, []any, *value.Map:
				e.typeError = e.File.fails(Unrenderable, "the order of the target %s must be a number",
					value.Repr(e.Spec.Tgt))
			}
			e.order = wholeNumber(v)
		case "ignore_missing":
			e.IgnoreMissing = e.IgnoreMissing || value.Truthy(v)
		default:
			e.Ignored = append(e.Ignored, value.Str(key))
		}
	}
}

// wholeNumber is Python's int, with 0 for what is no number.
func wholeNumber(v any) int64 {
	if v == true {
		return 1
	}
	if n, ok := value.Number(v); ok {
		return int64(n)
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(value.Str(v)), 10, 64)
	return n
}

func (r *reader) addStateItem(e *Entry, item any) {
	switch item := item.(type) {
	case string:
		e.Items = append(e.Items, Item{Saltenv: e.Saltenv, SLS: item})
		if strings.Contains(item, subfilterKey) {
			e.raises("Salt cannot read a state whose name holds the word subfilter, as %s does", value.Repr(item))
		}
	case *value.Map:
		r.addOption(e, item.Clone())
	case []any:
	case nil:
		e.raises("a dash has no name after it")
	default:
		e.raises("YAML reads an item as %s, which is no name: put it in quotes", value.Repr(item))
	}
}

// addOption reads a map in a state top's list. After any subfilter, Salt looks at its last key
// alone, which borrows a state if it names an environment.
func (r *reader) addOption(e *Entry, option *value.Map) {
	if option.Has(subfilterKey) {
		r.addSubfilters(e, option.Delete(subfilterKey))
	}
	if option.Len() == 0 {
		e.raises("Salt cannot read an empty item, nor a subfilter without `match:` in the same item")
	}
	for i, entry := range option.Entries() {
		key := value.Str(entry.Key)
		if i == option.Len()-1 && (entry.Key == "base" || slices.Contains(r.known, key)) {
			e.Items = append(e.Items, Item{Saltenv: key, SLS: value.Str(entry.Value)})
		} else if key != matchKey {
			e.Ignored = append(e.Ignored, key)
		}
	}
}

func (r *reader) addSubfilters(e *Entry, body any) {
	targets, ok := body.(*value.Map)
	if !ok {
		e.raises("a subfilter must be a map from targets to lists of states")
	}
	for tgt, list := range targets.All() {
		if name, ok := list.(string); ok {
			list = []any{name}
		}
		items, ok := value.Iterate(list)
		if !ok {
			e.raises("the subfilter %s has no list of states", value.Repr(tgt))
		}
		e.Items = append(e.Items, Item{Subfilter: r.entry(e.File, e.Saltenv, tgt, items)})
	}
}

func (e *Entry) raises(format string, args ...any) {
	if e.itemError == nil {
		args = append([]any{value.Repr(e.Spec.Tgt)}, args...)
		e.itemError = e.File.fails(Raises, "under the target %s: "+format, args...)
	}
}
