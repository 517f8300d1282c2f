package faults_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"
)

// operation is one of the OpenAPI document's.
type operation struct {
	method, path string
	*openapi3.Operation
}

func (o operation) String() string { return o.method + " " + o.path }

// generated is a request in the form that caller.try takes.
type generated struct {
	route, body string
	headers     []string
}

// generator makes requests from the document. Most parts of each are valid, so that the odd one is reached.
type generator struct {
	*rand.Rand
	// real holds values that name things in the lab, by a field's name, or by "/resource name" where that differs.
	real map[string][]any
	// oddity is the chance that a part is at a boundary or invalid.
	oddity   float64
	resource string
}

var oddTexts = []string{
	"", " ", "0", "-1", "null", "*", "[", "(((", "\\", "'\"", "%", "%zz",
	"a,b,,", "a=b", "=", "a:b:", "..", "../../x", "/", "a//b", "a\x00b", "a\r\nb",
	"\xff\xfe", "\ufeffé\u202e😀", "{{ 1 }}", "$1", "P@a:(", "N@", "E@(?<",
	"not", "bytes=9-1", "bytes=0-0,-1", "bytes=99999999999999999999-", `W/"`,
	"AAAA", "_w", "zzzzzzzzzzzzz", "9223372036854775807", "9223372036854775808",
	"1e999", "100%", "99999999999999999999", "00000101000000000000",
	"99991231235959999999", "0000-01-01T00:00:00+23:59",
	"9999-12-31T23:59:59.999999999-23:59", "0001-01-01T00:00:00Z", "1969-12-31T23:59:59Z",
	strings.Repeat("a", 255), strings.Repeat("é", 256), strings.Repeat("a/", 3000), strings.Repeat("*?[", 6000),
}

var oddJSON = []string{
	`null`, `true`, `0`, `-0.0`, `-1`, `0.5`, `1e-320`, `1e308`, `1e999`,
	`2147483648`, `9223372036854775807`, `-9223372036854775809`, `86400`, `"\ud800"`,
	`[]`, `[[]]`, `[null]`, `[""]`, `[1, "a", {}]`, `["test.ping", "test.ping"]`,
	`{}`, `{"": ""}`, `{"a": 1, "a": 2}`, `{"\u0000": "\u0000"}`,
	`{"__kwarg__": true}`, `[{"__kwarg__": true, "pillar": 1}]`, `{"$bytes": "/w=="}`,
	`[{"$bytes": 1}]`, `{"a": {"$float": "NaN"}}`, `{"saltgate_intent": "a"}`,
	strings.Repeat("[", 98) + strings.Repeat("]", 98), strings.Repeat(`{"a":`, 101) + "1" + strings.Repeat("}", 101),
}

func (g generator) odd() bool { return g.Float64() < g.oddity }

// rare is for the mistakes that end a request at its first check.
func (g generator) rare() bool { return g.Float64() < g.oddity*g.oddity }

func (g generator) request(o operation) (r generated) {
	g.resource = "/" + strings.Split(o.path, "/")[1]
	path, query := o.path, url.Values{}
	for _, ref := range o.Parameters {
		p := ref.Value
		if p.In != "path" && !g.wants(p.Required || p.Name == "path") {
			continue
		}
		texts := g.texts(p.Name, p.Schema.Value)
		switch p.In {
		case "path":
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(cmp.Or(texts[0], "-")), 1)
		case "query":
			query[p.Name] = texts
		default:
			r.headers = append(r.headers, p.Name+": "+strings.Map(printable, texts[0]))
		}
	}
	if g.rare() {
		query.Set(pick(g.Rand, oddTexts...), "1")
	}
	if o.RequestBody != nil {
		r.body = g.json("", o.RequestBody.Value.Content.Get("application/json").Schema.Value)
		if g.rare() {
			r.body = r.body[:g.IntN(len(r.body))]
		}
	}
	r.route = o.method + " /api/v1" + path + "?" + query.Encode()
	return r
}

// wants decides whether a part is there.
func (g generator) wants(required bool) bool {
	if required {
		return !g.rare()
	}
	return g.IntN(6) == 0
}

// texts gives the values of a parameter.
func (g generator) texts(name string, schema *openapi3.Schema) []string {
	switch {
	case schema.Items != nil:
		return append(g.texts(name, schema.Items.Value), g.texts(name, schema.Items.Value)...)[:1+g.IntN(2)]
	case !g.odd():
		return []string{fmt.Sprint(g.valid(name, schema))}
	case schema.Type.Is("integer"):
		return []string{fmt.Sprint(g.boundary(schema))}
	}
	return []string{pick(g.Rand, oddTexts...)}
}

func (g generator) json(name string, schema *openapi3.Schema) string {
	if len(schema.AllOf) > 0 {
		schema = schema.AllOf[0].Value
	}
	var v any
	switch odd := g.odd(); {
	case odd && g.IntN(2) == 0:
		return pick(g.Rand, oddJSON...)
	case len(schema.Properties) > 0:
		var fields []string
		for _, field := range slices.Sorted(maps.Keys(schema.Properties)) {
			if g.wants(slices.Contains(schema.Required, field) || field == "tgt") {
				fields = append(fields, fmt.Sprintf("%q: %s", field, g.json(field, schema.Properties[field].Value)))
			}
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case odd && schema.Type.Is("integer"):
		v = g.boundary(schema)
	case odd:
		v = pick(g.Rand, oddTexts...)
	default:
		v = g.valid(name, schema)
	}
	text, _ := json.Marshal(v) // Each is plain data.
	return string(text)
}

func (g generator) valid(name string, schema *openapi3.Schema) any {
	for _, values := range [][]any{schema.Enum, g.real[g.resource+" "+name], g.real[name]} {
		if len(values) > 0 {
			return pick(g.Rand, values...)
		}
	}
	switch {
	case schema.Format == "date-time":
		return time.Now().Add(time.Duration(g.IntN(96)-24) * time.Hour).Format(time.RFC3339)
	case schema.Type.Is("boolean"):
		return g.IntN(2) == 0
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return 1 + g.IntN(3)
	case schema.Example != nil:
		return schema.Example
	}
	return ""
}

func (g generator) boundary(schema *openapi3.Schema) int64 {
	limits := []int64{0, 1 << 31, 1<<63 - 2, -1<<63 + 1}
	for _, limit := range []*float64{schema.Min, schema.Max} {
		if limit != nil {
			limits = append(limits, int64(*limit), int64(*limit))
		}
	}
	return pick(g.Rand, limits...) + g.Int64N(3) - 1
}

// printable drops the control characters, which Go's client refuses to send in a header.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return -1
	}
	return r
}
