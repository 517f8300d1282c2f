package lint

import (
	"regexp"
	"strings"
)

const blanks = " \t\r\n"

// call holds the arguments of a call in Jinja or Python, each as its code. One that is quoted is already text.
type call struct {
	positional []word
	named      []namedArgument
	// open says that an expression adds arguments which cannot be seen.
	open bool
}

type namedArgument struct{ name, value word }

var (
	keywordArgument = regexp.MustCompile(`^(\w+)\s*=\s*([^=\s]|$)`)
	dictItem        = regexp.MustCompile(`^['"]([\w-]+)['"]\s*:\s*`)
)

// find gives an argument by its name or its place. Its text is empty if there is none.
func (c *call) find(index int, name string) word {
	for _, arg := range c.named {
		if arg.name.text == name {
			return arg.value
		}
	}
	if index >= 0 && index < len(c.positional) {
		return c.positional[index]
	}
	return word{}
}

func (c *call) add(args []word) {
	for _, arg := range args {
		switch {
		case c.addKeyword(arg):
		case strings.HasPrefix(arg.text, "**"):
			c.addDict(arg.part(2, len(arg.text)))
		case strings.HasPrefix(arg.text, "*"):
			c.open = true
		default:
			c.positional = append(c.positional, arg)
		}
	}
}

// addKeyword takes name=value, and gives false for anything else.
func (c *call) addKeyword(arg word) bool {
	found := keywordArgument.FindStringSubmatchIndex(arg.text)
	if found != nil {
		c.named = append(c.named, namedArgument{arg.part(0, found[3]), arg.part(found[4], len(arg.text))})
	}
	return found != nil
}

// addList takes the items of an arg, in which Salt reads the string 'name=value' as a keyword.
func (c *call) addList(list word) {
	items, ok := inside(list, "[", "(")
	if stringLiteral.MatchString(list.text) {
		items, ok = []word{list}, true
	}
	c.open = c.open || !ok
	for _, item := range items {
		text := literal(item)
		text.quoted = true
		if !c.addKeyword(text) {
			c.positional = append(c.positional, item)
		}
	}
}

// addDict takes the items of {'name': value} or dict(name=value).
func (c *call) addDict(dict word) {
	items, ok := inside(dict, "{", "dict(")
	c.open = c.open || !ok
	for _, item := range items {
		if found := dictItem.FindStringSubmatchIndex(item.text); found != nil {
			c.named = append(c.named, namedArgument{item.part(found[2], found[3]), item.part(found[1], len(item.text))})
		} else if !c.addKeyword(item) {
			c.open = true
		}
	}
}

// inside gives the items of a literal that starts with one of the brackets. An absent argument has none.
func inside(code word, openers ...string) (items []word, ok bool) {
	for _, opener := range openers {
		if strings.HasPrefix(code.text, opener) {
			items, size := splitItems(code.part(len(opener), len(code.text)))
			return items, len(opener)+size == len(code.text)
		}
	}
	return nil, code.text == "" || code.text == "None" || code.text == "none"
}

// splitItems splits code at its commas, from after an opening bracket to the one that closes it.
// size is the number of bytes read.
func splitItems(code word) (items []word, size int) {
	for size < len(code.text) {
		end := itemEnd(code.text, size)
		if end < 0 {
			break
		}
		start := end - len(strings.TrimLeft(code.text[size:end], blanks))
		if item := strings.TrimRight(code.text[start:end], blanks); item != "" {
			items = append(items, code.part(start, start+len(item)))
		}
		size = end + 1
		if code.text[end] != ',' {
			return items, size
		}
	}
	return nil, len(code.text)
}

// itemEnd gives the offset of the first comma or closing bracket outside strings and inner brackets, or -1.
func itemEnd(text string, from int) int {
	depth := 0
	var quote byte
	for at := from; at < len(text); at++ {
		switch c := text[at]; {
		case quote != 0 && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case depth == 0 && strings.IndexByte(",)]}", c) >= 0:
			return at
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return -1
}
