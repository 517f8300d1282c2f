package target

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A span is a range of characters in the target as the caller wrote it.
type span struct{ start, end int }

// A word is an operator or a term of a compound expression.
type word struct {
	text string
	span
	// group is the nodegroup that the word came from. Its span is then that of the reference.
	group string
}

// prefixes maps the letter before a term's @ to its type.
var prefixes = map[byte]string{
	'G': Grain, 'P': GrainPCRE, 'I': Pillar, 'J': PillarPCRE,
	'L': List, 'N': Nodegroup, 'S': IPCIDR, 'E': PCRE, 'R': Range,
	'T': ResourceType, 'M': ManagingMinion,
}

func operator(text string) bool {
	return text == "and" || text == "or" || text == "not" || text == "(" || text == ")"
}

// space is Python's str.isspace.
func space(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func length(text string) int { return utf8.RuneCountInString(text) }

func wholeWord(text string) word { return word{text: text, span: span{0, length(text)}} }

// split cuts a word at white space. It stops soon after MaxWords.
func (w word) split() (words []word) {
	rest := w.text
	at := w.start
	for text := range strings.FieldsFuncSeq(w.text, space) {
		gap, after, _ := strings.Cut(rest, text)
		part := word{text: text, span: w.span, group: w.group}
		if w.group == "" {
			part.start = at + length(gap)
			part.end = part.start + length(text)
		}
		words = append(words, part)
		rest = after
		at = part.end
		if len(words) > MaxWords {
			break
		}
	}
	return words
}

// wordsOf gives the words of a string, or the items of a list as they are,
// placed as if a space stood between them.
func wordsOf(tgt any) ([]word, *fault) {
	if text, ok := tgt.(string); ok {
		return wholeWord(text).split(), nil
	}
	items, ok := itemsOf(tgt)
	if !ok {
		return nil, faultAt(span{}, "a compound target must be a string or a list of strings")
	}
	words := make([]word, len(items))
	at := 0
	for i, item := range items {
		text, ok := item.(string)
		if !ok {
			return nil, faultAt(span{at, at}, "item %d of the compound target is not a string", i+1)
		}
		words[i] = word{text: text, span: span{at, at + length(text)}}
		at = words[i].end + 1
	}
	return words, nil
}

func joinWords(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// readTerm separates a term's prefix, such as G@ or G|@, from its pattern. A
// word with no known prefix, or with nothing after it, is a glob.
func readTerm(text string) (tgtType, delimiter, pattern string) {
	if len(text) < 3 || prefixes[text[0]] == "" {
		return Glob, "", text
	}
	tgtType = prefixes[text[0]]
	_, width := utf8.DecodeRuneInString(text[1:])
	if pattern, ok := strings.CutPrefix(text[1+width:], "@"); ok && pattern != "" && delimited(tgtType) {
		return tgtType, text[1 : 1+width], pattern
	}
	if text[1] != '@' {
		return Glob, "", text
	}
	return tgtType, defaultDelimiter, text[2:]
}

// groupReference gives the name in a word such as N@web.
func groupReference(text string) (name string, ok bool) {
	name, ok = strings.CutPrefix(text, "N@")
	return name, ok && name != ""
}
