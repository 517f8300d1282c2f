package saltyaml

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/value"
)

// dateForm is how a date starts, which other readers than Salt's do not leave as text.
var dateForm = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?($|[Tt\s])`)

// Format writes a value in block style with sorted keys, as Salt does, for readers of YAML 1.1.
// It also takes a json.RawMessage, as value.JSON does.
func Format(v any) ([]byte, error) {
	return yaml.Dump(nodeOf(v), yaml.WithIndent(2), yaml.WithCompactSeqIndent(true),
		yaml.WithLineWidth(-1), yaml.WithUnicode(true))
}

func nodeOf(v any) *yaml.Node {
	switch v := v.(type) {
	case *value.Map:
		return mappingNode(v)
	case []string:
		return nodeOf(value.FromStrings(v))
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			n.Content = append(n.Content, nodeOf(item))
		}
		return n
	case json.RawMessage:
		parsed, err := value.ParsePythonJSON(v)
		if err != nil {
			return nodeOf(value.FromBytes(v))
		}
		return nodeOf(parsed)
	case string:
		return textNode(v)
	case []byte:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!binary", Value: base64.StdEncoding.EncodeToString(v)}
	case float64:
		return plainNode(floatText(v))
	case time.Time:
		return plainNode(v.Format("2006-01-02 15:04:05.000000"))
	}
	return plainNode(string(value.JSON(v)))
}

func plainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func mappingNode(m *value.Map) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	entries := slices.SortedStableFunc(slices.Values(m.Entries()), func(a, b value.Entry) int {
		return cmp.Compare(value.KeyText(a.Key), value.KeyText(b.Key))
	})
	for _, e := range entries {
		n.Content = append(n.Content, nodeOf(e.Key), nodeOf(e.Value))
	}
	return n
}

// textNode quotes text that would be read as something else. The emitter quotes for syntax.
func textNode(text string) *yaml.Node {
	n := plainNode(text)
	if tagOf(n) != "!!str" || text == "=" || text == "<<" || dateForm.MatchString(text) {
		n.Style = yaml.SingleQuotedStyle
	}
	if strings.ContainsAny(text, "\n\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func floatText(f float64) string {
	text := value.Repr(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."):
		return strings.Replace(text, "e", ".0e", 1) // YAML 1.1 has no float without a point.
	}
	return text
}
