package lint

import (
	"regexp"
	"strings"

	"github.com/saltgate/saltgate/normalize/jinja"
)

var (
	// callStart is salt.mine.get(, salt['mine.get']( or salt.get('mine.get')(, in Jinja or Python.
	callStart = regexp.MustCompile(`(?:salt|__salt__|__runners?__)` +
		`(?:\.(\w+\.\w+)|(?:\[|\.get\()\s*['"](\w+\.\w+)['"]\s*[\])])\s*\(`)
	// clientCallStart is a method of Salt's LocalClient that sends a job, and clientMark a sign of that class.
	clientCallStart = regexp.MustCompile(`\.(cmd(_async|_batch|_full_return|_iter|_iter_no_block|_subset)?|run_job)\(`)
	clientMark      = regexp.MustCompile(`LocalClient|get_local_client`)
)

// maxCall bounds the arguments of one call, in bytes.
const maxCall = 16 << 10

func (f *file) checkCallsIn(tags []jinja.Span) {
	for _, tag := range tags {
		f.checkCalls(word{text: string(f.text[tag.Start:tag.End]), offset: tag.Start})
	}
}

func (f *file) checkPython() {
	code := word{text: string(f.text)}
	f.checkCalls(code)
	if !clientMark.MatchString(code.text) {
		return
	}
	for _, found := range clientCallStart.FindAllStringIndex(code.text, -1) {
		// The methods have their type in different places, and other classes have a cmd too.
		if u := (targetFunction{inClient, 0, byNameOnly}).use(f.readCall(code, found[1])); len(u.keywords) > 0 {
			f.checkUse(u, inClient)
		}
	}
}

// checkCalls checks the calls of Salt's functions in a stretch of Jinja or Python code.
func (f *file) checkCalls(code word) {
	for _, found := range callStart.FindAllStringSubmatchIndex(code.text, -1) {
		start, end := max(found[2], found[4]), max(found[3], found[5]) // One of the two groups holds the name.
		name := code.text[start:end]
		if function, ok := targetFunctions[name]; ok {
			f.checkUse(function.use(f.readCall(code, found[1])), function.context)
		} else if runnerCallers[name] != "" {
			f.checkRunnerCall(f.readCall(code, found[1]), runnerCallers[name])
		}
	}
}

// readCall reads the arguments that follow an opening parenthesis.
func (f *file) readCall(code word, from int) (c call) {
	if f.work <= maxWork {
		args, size := splitItems(code.part(from, min(len(code.text), from+maxCall)))
		f.work += 1 + size/16
		c.add(args)
	}
	return c
}

// checkRunnerCall checks the runner that a function calls with its arg, its kwarg and its own keywords.
func (f *file) checkRunnerCall(outer call, nameKey string) {
	inner := call{named: outer.named, open: outer.open}
	inner.addList(outer.find(1, "arg"))
	inner.addDict(outer.find(2, "kwarg"))
	function, known := targetFunctions[literal(outer.find(0, nameKey)).text]
	if !known {
		function = otherRunner
	}
	if known || inner.find(byNameOnly, "tgt").text != "" {
		f.checkUse(function.use(inner), function.context)
	}
}

func (t targetFunction) use(c call) use {
	u := use{typeUnknown: c.open}
	if tgt := c.find(t.tgtIndex, "tgt"); tgt.text != "" {
		u.tgt = literal(tgt)
		u.value = u.tgt.text
		u.known = !u.tgt.isDynamic()
	}
	if tgtType := c.find(t.typeIndex, ""); tgtType.text != "" {
		name := word{text: t.keyword, offset: tgtType.offset}
		u.keywords = append(u.keywords, keyword{name: name, value: literal(tgtType)})
	}
	for _, arg := range c.named {
		switch {
		case isKeyword(arg.name.text):
			u.keywords = append(u.keywords, keyword{name: arg.name, value: literal(arg.value)})
		case arg.name.text == "delimiter":
			u.delimiter = &keyword{name: arg.name, value: literal(arg.value)}
		}
	}
	return u
}

var stringLiteral = regexp.MustCompile(`^(?:'[^'\\]*'|"[^"\\]*")$`)

// literal gives the text of a plain string, and the placeholder for any other expression.
func literal(code word) word {
	switch {
	case code.quoted:
		return code
	case stringLiteral.MatchString(code.text) && !strings.ContainsAny(code.text, "\r\n"):
		return code.part(1, len(code.text)-1)
	}
	return word{text: placeholder, offset: code.offset}
}
