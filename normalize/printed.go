package normalize

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltgate/saltgate/normalize/value"
)

// fromPrinted undoes Python's str(). The text of a number stays text, since "3007.8" is as likely to be a version,
// and so does whatever is not a whole constant, container or bytes literal.
func fromPrinted(text string) any {
	p := printedParser{rest: text}
	v, ok := p.value(0)
	if _, isNumber := value.Number(v); !ok || p.rest != "" || isNumber {
		return text
	}
	if _, isText := v.(string); isText {
		return text
	}
	return v
}

// printedParser reads what Python's repr() writes for Salt's data.
type printedParser struct{ rest string }

func (p *printedParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *printedParser) value(depth int) (any, bool) {
	switch {
	case depth > value.MaxDepth || p.rest == "":
		return nil, false
	case p.take("None"):
		return nil, true
	case p.take("True"):
		return true, true
	case p.take("False"):
		return false, true
	case p.take("["):
		return p.items("]", depth)
	case p.take("("):
		return p.items(")", depth)
	case p.take("{"):
		return p.dict(depth)
	case p.take("OrderedDict("):
		return p.orderedDict(depth)
	case p.take("datetime.datetime("):
		return p.datetime(depth)
	case p.take("b"):
		text, ok := p.quoted(true)
		return value.FromBytes([]byte(text)), ok
	case p.rest[0] == '\'' || p.rest[0] == '"':
		return p.quoted(false)
	default:
		return p.number()
	}
}

// each reads the items of a container, up to its closing bracket.
func (p *printedParser) each(closing string, item func() bool) bool {
	for !p.take(closing) {
		if !item() {
			return false
		}
		if !p.take(", ") && !p.take(",") && !strings.HasPrefix(p.rest, closing) {
			return false
		}
	}
	return true
}

func (p *printedParser) items(closing string, depth int) ([]any, bool) {
	list := []any{}
	ok := p.each(closing, func() bool {
		item, ok := p.value(depth + 1)
		list = append(list, item)
		return ok
	})
	return list, ok
}

func (p *printedParser) dict(depth int) (any, bool) {
	m := value.NewMap()
	return m, p.each("}", func() bool {
		key, ok := p.value(depth + 1)
		if !ok || !p.take(": ") {
			return false
		}
		v, ok := p.value(depth + 1)
		m.Set(key, v)
		return ok
	})
}

// orderedDict reads a list of pairs, or the dict that Python 3.12 prints in its place.
func (p *printedParser) orderedDict(depth int) (any, bool) {
	arg, ok := p.items(")", depth)
	m := value.NewMap()
	if !ok || len(arg) == 0 {
		return m, ok
	}
	pairs, isList := arg[0].([]any)
	if !isList {
		return arg[0], true
	}
	for _, item := range pairs {
		pair, _ := item.([]any)
		if len(pair) != 2 {
			return nil, false
		}
		m.Set(pair[0], pair[1])
	}
	return m, true
}

func (p *printedParser) datetime(depth int) (any, bool) {
	arg, ok := p.items(")", depth)
	var n [7]int
	for i, item := range arg[:min(len(arg), len(n))] {
		part, isInt := item.(int64)
		n[i] = int(part)
		ok = ok && isInt
	}
	return time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], n[6]*1000, time.UTC), ok
}

func (p *printedParser) quoted(bytes bool) (string, bool) {
	if !strings.HasPrefix(p.rest, "'") && !strings.HasPrefix(p.rest, `"`) {
		return "", false
	}
	quote := p.rest[0]
	var text []byte
	p.rest = p.rest[1:]
	for !p.take(string(quote)) {
		r, _, rest, err := strconv.UnquoteChar(p.rest, quote)
		if err != nil {
			return "", false
		}
		p.rest = rest
		if bytes {
			text = append(text, byte(r))
		} else {
			text = utf8.AppendRune(text, r)
		}
	}
	return string(text), true
}

func (p *printedParser) number() (any, bool) {
	rest := strings.TrimLeft(p.rest, "0123456789+-.einfa")
	text := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	if digits := strings.TrimPrefix(text, "-"); digits != "" && strings.Trim(digits, "0123456789") == "" {
		return value.Integer(text), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}
