package lint

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

// checkType gives the type that a name means, after its spelling is mended. It is "" if there is no telling.
func (f *file) checkType(name word, c context) string {
	if meant := c.typeOf(name.text); meant != "" || name.isDynamic() {
		return meant
	}
	if name.text == "" {
		f.report(name.offset, UnknownType, nil, "the type is empty: give one, such as %s, or remove the keyword",
			c.defaultType)
		return ""
	}
	if spelt := target.Spelling(name.text); c.typeOf(spelt) != "" {
		f.report(name.offset, UnknownType, &Fix{Old: name.text, New: spelt}, "Salt knows no type %q: write %s",
			name.text, spelt)
		return spelt
	}
	_, err := target.Parse(target.Spec{Type: name.text}, f.Targeting)
	f.report(name.offset, UnknownType, nil, "%s", err)
	return ""
}

// checkTarget reports what the target parser says, and gives false if Salt would run the target nowhere.
func (f *file) checkTarget(u use, tgtType string, c context) bool {
	spec := target.Spec{Tgt: u.value, Type: tgtType}
	if u.delimiter != nil {
		spec.Delimiter = u.delimiter.value.text
	}
	if !u.known || tgtType == "" || tgtType == top.DataType || strings.Contains(spec.Delimiter, placeholder) {
		return true
	}
	if holdsPlaceholder(u.value) {
		text, _ := u.value.(string)
		outlined, ok := outline(text)
		if !ok || tgtType != target.Compound {
			return true
		}
		spec.Tgt = outlined
		u.tgt.text = "" // A position in the outline does not map to one in the file.
	}
	settings := f.Targeting
	settings.Nodegroups = anyGroups(spec)
	settings.TopFile = c.keyword == inTop.keyword
	parsed, err := target.Parse(spec, settings)
	if refused, ok := errors.AsType[*api.Error](err); ok {
		position := 0
		if refused.Position != nil {
			position = *refused.Position
		}
		f.report(f.offsetIn(u.tgt, position), MalformedTarget, nil, "%s", refused)
		return false
	}
	for _, warning := range parsed.Warnings {
		if !parsed.Uses(target.Range) {
			f.report(f.offsetIn(u.tgt, warning.Position), SuspectTarget, nil, "%s%s",
				warning.Message, suggestion(warning, spec, c))
		}
	}
	return true
}

func suggestion(warning api.TargetWarning, spec target.Spec, c context) string {
	var parts []string
	if warning.Fix != nil && any(*warning.Fix) != spec.Tgt && !holdsPlaceholder(spec.Tgt) {
		parts = append(parts, "`"+*warning.Fix+"`")
	}
	if warning.FixTgtType != nil {
		parts = append(parts, "`"+c.keyword+": "+*warning.FixTgtType+"`")
	}
	if parts == nil {
		return ""
	}
	return "; did you mean " + strings.Join(parts, " with ") + "?"
}

func holdsPlaceholder(v any) bool { return bytes.Contains(value.Pack(v), []byte(placeholder)) }

// offsetIn gives the place of a target's nth character, or its start if the file spells it otherwise.
func (f *file) offsetIn(tgt word, n int) int {
	before := string([]rune(tgt.text)[:min(max(n, 0), utf8.RuneCountInString(tgt.text))])
	if bytes.HasPrefix(f.text[tgt.offset:], []byte(before)) {
		return tgt.offset + len(before)
	}
	return tgt.offset
}

// outline cuts each term of a compound that holds an expression down to the expression and its
// unmatched parentheses, so that the operators can be checked. It fails where an expression is a
// whole word, which may hold operators itself.
func outline(compound string) (outlined string, ok bool) {
	words := strings.Fields(compound)
	for i, word := range words {
		if strings.Trim(word, placeholder+"()") == "" && strings.Contains(word, placeholder) {
			return "", false
		}
		if strings.Contains(word, placeholder) {
			open := strings.Count(word, "(") - strings.Count(word, ")")
			words[i] = strings.Repeat("(", max(open, 0)) + placeholder + strings.Repeat(")", max(-open, 0))
		}
	}
	return strings.Join(words, " "), len(words) > 0
}

// anyGroups defines each nodegroup that a target names, as only the master knows the real ones.
func anyGroups(spec target.Spec) *value.Map {
	groups := value.NewMap()
	text, _ := spec.Tgt.(string)
	if spec.Type == target.Nodegroup {
		groups.Set(text, "*")
	}
	for _, word := range append(strings.Fields(text), value.Strings(spec.Tgt)...) {
		if name, ok := strings.CutPrefix(word, "N@"); ok {
			groups.Set(name, "*")
		}
	}
	return groups
}
