package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/top"
)

// word is a piece of text with its offset in the file.
type word struct {
	text   string
	offset int
	quoted bool
}

func (w word) part(from, to int) word { return word{w.text[from:to], w.offset + from, w.quoted} }

func (w word) isDynamic() bool { return strings.Contains(w.text, placeholder) }

// keyword is a word for a target's type, with the type.
type keyword struct {
	name, value word
	// separator is what stands between them when YAML takes them as one word.
	separator string
}

// use is one target with all that is said of it.
type use struct {
	tgt word
	// value is the target as data, if it is known.
	value     any
	known     bool
	keywords  []keyword
	delimiter *keyword
	// typeUnknown says that the template may add a keyword.
	typeUnknown bool
}

// context is how one part of Salt reads a target.
type context struct {
	// keyword is the one word that it reads, and defaultType holds without it.
	keyword, defaultType string
	// otherwise says what becomes of another word.
	otherwise string
	// alias gives the type that is meant by a name that only this part takes, or "".
	alias func(name string) string
	// takesDelimiter is false where Salt drops a delimiter.
	takesDelimiter bool
	anyKeyword     bool
}

var (
	inTop = context{
		keyword: "match", defaultType: target.Compound, otherwise: "Salt ignores %s in a top file",
		alias: dataType,
	}
	inOrchestration = context{
		keyword: "tgt_type", defaultType: target.Glob, otherwise: "Salt ignores %s in an orchestration",
	}
	inReactor = context{
		keyword: "tgt_type", defaultType: target.Glob, otherwise: "Salt ignores %s in a reactor", takesDelimiter: true,
	}
	inRunner = context{
		keyword: "tgt_type", defaultType: target.Glob, otherwise: "runners ignore or refuse %s", takesDelimiter: true,
	}
	inClient = context{
		keyword: "tgt_type", defaultType: target.Glob, otherwise: "Salt's client ignores %s", takesDelimiter: true,
	}
)

// dataType knows the one type that a minion has only when it matches by itself.
func dataType(name string) string {
	if name == top.DataType {
		return name
	}
	return ""
}

func (c context) orAny(anyKeyword bool) context {
	c.anyKeyword = anyKeyword
	return c
}

func (c context) reads(k keyword) bool {
	return k.separator == "" && (k.name.text == c.keyword || c.anyKeyword && slices.Contains(top.Keywords, k.name.text))
}

// typeOf gives the type that a name means here, or "".
func (c context) typeOf(name string) string {
	if (target.Settings{}).Knows(name) {
		return name
	}
	if c.alias != nil {
		return c.alias(name)
	}
	return ""
}

// isKeyword also knows the three words in another case or with a hyphen.
func isKeyword(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	return slices.Contains(top.Keywords, name) || name == "target_type"
}

// checkUse checks a target's keywords, their types, and the target as it is meant.
func (f *file) checkUse(u use, c context) {
	if u.delimiter != nil && !c.takesDelimiter && u.delimiter.value.text != ":" {
		f.report(u.delimiter.name.offset, IgnoredKeyword, nil,
			c.otherwise+": write a compound target such as G|@os|Debian", "delimiter")
	}
	if c.anyKeyword {
		u.keywords = slices.DeleteFunc(u.keywords, func(k keyword) bool {
			return k.value.text == "" && k.name.text != c.keyword
		})
	}
	tgtType := c.defaultType
	if u.typeUnknown {
		tgtType = ""
	}
	// The last word that Salt reads decides. Without one, the last word tells what was meant.
	var decides *keyword
	for i, k := range u.keywords {
		meant := f.checkType(k.value, c)
		if decides != nil && c.anyKeyword && c.reads(k) && c.reads(*decides) && disagree(*decides, k) {
			f.report(k.name.offset, Disagreement, nil, "%s: %s disagrees with %s: %s; keep one of them",
				k.name.text, k.value.text, decides.name.text, decides.value.text)
		}
		if decides == nil || c.reads(k) || !c.reads(*decides) {
			decides = &u.keywords[i]
			tgtType = meant
		}
	}
	targetValid := f.checkTarget(u, tgtType, c)
	for _, k := range u.keywords {
		if !c.reads(k) {
			// A wrong keyword is fixed only if it is the only one, and if the target works with the type that it names.
			f.reportKeyword(k, c, len(u.keywords) > 1, targetValid && (tgtType != "" || k.value.isDynamic()))
		}
	}
}

func disagree(a, b keyword) bool {
	return a.name.text != b.name.text && a.value.text != b.value.text && !a.value.isDynamic() && !b.value.isDynamic()
}

func (f *file) reportKeyword(k keyword, c context, hasOthers, workable bool) {
	code := IgnoredKeyword
	problem := fmt.Sprintf(c.otherwise, k.name.text)
	fix := &Fix{Old: k.name.text, New: c.keyword}
	advice := "write " + c.keyword
	if k.separator != "" {
		code = MissingSpace
		problem = fmt.Sprintf("YAML reads %s as one word", k.name.text+k.separator+k.value.text)
		if c.reads(keyword{name: k.name}) {
			fix.New = k.name.text
		}
		fix.Old += k.separator
		fix.New += ": "
		advice = "write " + fix.New + k.value.text
		if k.name.quoted {
			advice += " without the quotes"
		}
	}
	if hasOthers {
		advice = "keep one " + c.keyword + " and remove the other words"
	} else if !workable {
		advice += ", once the target and its type are right"
	}
	if hasOthers || !workable || k.separator != "" && k.name.quoted {
		fix = nil
	}
	f.report(k.name.offset, code, fix, "%s: %s", problem, advice)
}
