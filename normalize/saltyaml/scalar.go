package saltyaml

import (
	"encoding/base64"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/value"
)

// maxDigits is where Python, too, refuses to convert an integer.
const maxDigits = 4300

// The forms of YAML 1.1. Dates are absent, as Salt leaves them text.
var (
	nullForm  = regexp.MustCompile(`^(~|null|Null|NULL|)$`)
	boolForm  = regexp.MustCompile(`^([Yy]es|YES|[Nn]o|NO|[Tt]rue|TRUE|[Ff]alse|FALSE|[Oo]n|ON|[Oo]ff|OFF)$`)
	intForm   = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	floatForm = regexp.MustCompile(`^(([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?` +
		`|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)

	booleans = map[string]bool{"yes": true, "true": true, "on": true, "no": false, "false": false, "off": false}
)

// isPlain reports whether the node is the given text, without quotes or a tag.
func isPlain(n *yaml.Node, text string) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == text
}

func tagOf(n *yaml.Node) string {
	switch {
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != "!":
		return n.ShortTag()
	case n.Style&^yaml.TaggedStyle != 0:
		return "!!str"
	case nullForm.MatchString(n.Value):
		return "!!null"
	case boolForm.MatchString(n.Value):
		return "!!bool"
	case intForm.MatchString(n.Value):
		return "!!int"
	case floatForm.MatchString(n.Value):
		return "!!float"
	}
	return "!!str"
}

func scalar(n *yaml.Node) (any, error) {
	if isPlain(n, "=") || isPlain(n, "<<") {
		return nil, errorAt(n, "%s needs quotes to be a value", n.Value)
	}
	var v any
	ok := true
	tag := tagOf(n)
	switch tag {
	case "!!null":
	case "!!str", "!!python/unicode", "!!timestamp":
		v = n.Value
	case "!!bool":
		v, ok = booleans[strings.ToLower(n.Value)]
	case "!!int":
		v, ok = integer(n.Value)
	case "!!float":
		v, ok = float(n.Value)
	case "!!binary":
		raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Value), ""))
		v, ok = value.FromBytes(raw), err == nil
	default:
		return nil, notPlainData(n)
	}
	if !ok {
		return nil, errorAt(n, "%.40q is no valid %s", n.Value, tag[2:])
	}
	return v, nil
}

// integer reads the forms of intForm. Salt drops leading zeros, so that the mode 0644 is 644 and not octal.
func integer(text string) (any, bool) {
	if len(text) > maxDigits {
		return nil, false
	}
	if strings.HasPrefix(text, "0") && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		text = strings.TrimLeft(text, "0")
		if text == "" {
			return int64(0), true
		}
	}
	digits, negative := unsigned(text)
	parts := strings.Split(digits, ":")
	base := 10
	if len(parts) == 1 {
		base = 0 // By its prefix.
	}
	sum := new(big.Int)
	for _, part := range parts {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, false
		}
		sum.Mul(sum, big.NewInt(60)).Add(sum, n)
	}
	if negative {
		sum.Neg(sum)
	}
	return value.Integer(sum.String()), true
}

func float(text string) (any, bool) {
	digits, negative := unsigned(strings.ToLower(text))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	var sum float64
	for part := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if err != nil && !math.IsInf(f, 0) {
			return nil, false
		}
		sum = sum*60 + f
	}
	if negative {
		sum = -sum
	}
	return sum, true
}

// unsigned strips a number of its underscores and its sign.
func unsigned(text string) (digits string, negative bool) {
	text = strings.ReplaceAll(text, "_", "")
	digits, negative = strings.CutPrefix(text, "-")
	if negative {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}
