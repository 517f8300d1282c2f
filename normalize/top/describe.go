package top

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Describe gives the entries in the API's form.
func (t *Top) Describe() []api.TopEntry {
	described := make([]api.TopEntry, len(t.Entries))
	for i, entry := range t.Entries {
		described[i] = entry.describe()
	}
	return described
}

func (e *Entry) describe() api.TopEntry {
	described := e.normalForm()
	for _, item := range e.Items {
		if item.Subfilter != nil {
			described.Subfilters = append(described.Subfilters, item.Subfilter.describe())
		} else {
			described.States = append(described.States, api.TopState{Saltenv: item.Saltenv, SLS: item.SLS})
		}
	}
	return described
}

// normalForm describes the entry without its items. A malformed target stays as it was written.
func (e *Entry) normalForm() api.TopEntry {
	described := api.TopEntry{
		Saltenv: e.Saltenv, Tgt: value.Str(e.Spec.Tgt), TgtType: e.Spec.Type,
		File: api.TopFile{Saltenv: e.File.Saltenv, Path: e.File.Path}, Ignored: append([]string{}, e.Ignored...),
		States: []api.TopState{}, Subfilters: []api.TopEntry{}, Warnings: []api.TargetWarning{},
	}
	parsed, err := target.Parse(e.Spec, e.reader.targeting())
	switch {
	case e.fault() != nil:
		described.Error = new(e.fault().Error())
	case e.Spec.Type == DataType:
	case err != nil:
		described.Error = new(err.Error())
	default:
		described.Tgt = parsed.Normal.Tgt
		described.Warnings = parsed.Warnings
	}
	return described
}

func (e *Entry) fault() error {
	if e.typeError != nil {
		return e.typeError
	}
	return e.itemError
}

// DescribeMatches gives the certain matches and the others in the API's form.
func DescribeMatches(matches []Match) (certain, undetermined []api.TopMatch) {
	certain, undetermined = []api.TopMatch{}, []api.TopMatch{}
	var entry *Entry
	var form api.TopEntry
	for _, match := range matches {
		if match.Entry != entry {
			entry = match.Entry
			form = match.Entry.normalForm()
		}
		described := api.TopMatch{
			TopState: api.TopState{Saltenv: match.Saltenv, SLS: match.SLS}, Tgt: form.Tgt, TgtType: form.TgtType,
		}
		if match.Certain {
			certain = append(certain, described)
		} else {
			undetermined = append(undetermined, described)
		}
	}
	return certain, undetermined
}
