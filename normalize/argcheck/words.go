package argcheck

import (
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
)

// looseForm takes the ways in which other programs spell a keyword: --test, test = True, test: True.
var looseForm = regexp.MustCompile(`(?s)^\s*(-{0,2})(\w+)\s*(?:(=+|:)\s*(.*?))?\s*$`)

// looseKeyword finds a positional word that was meant as a keyword.
func looseKeyword(f Function, w word) *api.ArgumentWarning {
	parts := looseForm.FindStringSubmatch(w.typed)
	if w.keyword != "" || parts == nil {
		return nil
	}
	dashes, name, separator, text := parts[1], parts[2], parts[3], parts[4]
	param, known := f.param(name)
	switch {
	case !known, dashes == "" && separator == "":
		return nil
	case !strings.HasPrefix(separator, "=") && !f.isSwitch(param): // A colon also parts the keys of a path.
		return nil
	case strings.Contains(text, "\n"):
		return warn(api.WarnNotAKeyword, []string{name + "=" + oneLine(text)},
			"Salt reads a keyword only on one line, so this is sent as plain text.")
	case separator == "":
		text = "True"
	}
	return warn(api.WarnNotAKeyword, []string{name + "=" + text},
		"This is sent as plain text. A keyword is written name=value, with no space or dash.")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var laterKeyword = regexp.MustCompile(`\s+(\w+)=`)

// severalWords finds a word that goes on with keywords of the function, as a whole command line does.
func severalWords(f Function, w word) *api.ArgumentWarning {
	if _, isText := w.value.(string); !isText {
		return nil
	}
	var words []string
	start := 0
	for _, found := range laterKeyword.FindAllStringSubmatchIndex(w.typed, -1) {
		space, nameStart, nameEnd := found[0], found[2], found[3]
		_, known := f.param(w.typed[nameStart:nameEnd])
		if known && space > start && !insideQuotes(w.typed[:space]) {
			words = append(words, w.typed[start:space])
			start = nameStart
		}
	}
	if len(words) == 0 {
		return nil
	}
	words = append(words, w.typed[start:])
	keyword, _, _ := saltarg.Keyword(words[1])
	return warn(api.WarnSeveralWords, words, "This is sent as one argument, so %s is not read as a keyword.", keyword)
}

// insideQuotes reports whether a quotation is open at the end of the text.
func insideQuotes(text string) bool {
	return strings.Count(text, `"`)%2 == 1 || strings.Count(text, "'")%2 == 1
}

// spacedStates finds SLS names that are parted by spaces, which Salt takes for one name.
func spacedStates(f Function, param Param, w word) *api.ArgumentWarning {
	text, _ := w.value.(string)
	if f.stateKeywords == nil || param.Name != "mods" || strings.ContainsAny(text, ",[{") {
		return nil
	}
	names := strings.Fields(text)
	if len(names) < 2 {
		return nil
	}
	return warn(api.WarnSeveralWords, []string{w.withText(strings.Join(names, ","))},
		"This is sent as one SLS name. Several names are parted by commas.")
}
