package lint

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
)

// targetFunction is a minion's function whose first argument is a target.
type targetFunction struct {
	context
	// typeIndex is the place of tgt_type among its arguments.
	typeIndex int
}

var targetFunctions = map[string]targetFunction{
	"mine.get":          {inFunction("mine.get", mineType), 2},
	"publish.publish":   {inFunction("publish.publish", peerType), 3},
	"publish.full_data": {inFunction("publish.full_data", peerType), 3},
}

func inFunction(name string, alias func(string) string) context {
	return context{keyword: "tgt_type", defaultType: target.Glob, otherwise: name + " refuses %s", alias: alias}
}

// mineType is the mine's own leniency: it takes two types in any case, and matches their pillar terms exactly.
func mineType(name string) string {
	if name == target.CompoundPillarExact {
		return target.Compound
	}
	if lower := strings.ToLower(name); lower == target.Pillar || lower == target.Compound {
		return lower
	}
	return ""
}

func peerType(name string) string {
	if strings.HasPrefix(name, "node") {
		return target.Nodegroup
	}
	return ""
}

const functionNames = `(mine\.get|publish\.publish|publish\.full_data)`

var (
	// callStart is salt.mine.get( or salt['mine.get'](, or the same function through saltutil.runner.
	callStart = regexp.MustCompile(`salt(?:__)?(?:\.` + functionNames + `\s*\(|` +
		`\[\s*['"]` + functionNames + `['"]\s*\]\s*\(|` +
		`(?:\.saltutil\.runner|\[\s*['"]saltutil\.runner['"]\s*\])\s*\(\s*['"](mine\.get)['"]\s*,)`)
	keywordArgument = regexp.MustCompile(`^(\w+)\s*=\s*([^=\s]|$)`)
	stringLiteral   = regexp.MustCompile(`^(?:'[^'\\]*'|"[^"\\]*")$`)
)

// maxCall bounds the arguments of one call, in bytes.
const maxCall = 16 << 10

func (f *file) checkCallsIn(tokens []token) {
	for _, t := range tokens {
		if t.kind != textToken {
			f.checkCalls(t.start, t.end)
		}
	}
}

// checkCalls checks the mine and peer calls in a stretch of Jinja or Python code.
func (f *file) checkCalls(start, end int) {
	code := f.text[start:end]
	for _, found := range callStart.FindAllSubmatchIndex(code, -1) {
		f.work++
		if f.work > maxWork {
			return
		}
		name := callStart.Expand(nil, []byte("$1$2$3"), code, found)
		function := targetFunctions[string(name)]
		args := splitArguments(f.text[:min(end, start+found[1]+maxCall)], start+found[1])
		f.checkUse(function.use(args), function.context)
	}
}

// splitArguments gives the arguments of a call, from after its opening parenthesis.
func splitArguments(text []byte, from int) (args []word) {
	for {
		end := scanCode(text, from, func(at int) bool { return text[at] == ',' || text[at] == ')' })
		if end < 0 {
			return nil
		}
		arg := bytes.TrimLeft(text[from:end], blanks)
		args = append(args, word{text: string(bytes.TrimRight(arg, blanks)), offset: end - len(arg)})
		from = end + 1
		if text[end] == ')' {
			return args
		}
	}
}

func (t targetFunction) use(args []word) (u use) {
	for i, arg := range args {
		name := word{offset: arg.offset}
		if found := keywordArgument.FindStringSubmatchIndex(arg.text); found != nil {
			name, arg = arg.part(0, found[3]), arg.part(found[4], len(arg.text))
		} else if strings.HasPrefix(arg.text, "*") {
			u.typeUnknown = true
		} else if arg.text != "" && i == 0 {
			name.text = "tgt"
		} else if arg.text != "" && i == t.typeIndex {
			name.text = t.keyword
		}
		if name.text == "tgt" {
			u.tgt = literal(arg)
			u.value = u.tgt.text
			u.known = !u.tgt.isDynamic()
		} else if isKeyword(name.text) {
			u.keywords = append(u.keywords, keyword{name: name, value: literal(arg)})
		}
	}
	return u
}

// literal gives the text of a plain string, and the placeholder for any other expression.
func literal(code word) word {
	if stringLiteral.MatchString(code.text) {
		return code.part(1, len(code.text)-1)
	}
	return word{text: placeholder, offset: code.offset}
}
