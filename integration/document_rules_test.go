package integration_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/openapi"
)

// beyondSchema has a part of each refusal that JSON Schema has no keyword for. The document gives those rules in words.
var beyondSchema = []string{
	"cursor", "is not the id of one of this job's groups", // They must come from an earlier answer.
	"must lie within the next", "since must be before until", // They depend on the time.
	"is given without a tgt", "arg must hold", "must be one string", "needs a key", // They depend on another field.
	"minion_status needs minion",
	"is longer than 16384 bytes", "the metadata is larger than", "KiB in all", // They count bytes.
	"the path is longer than 4096 bytes", "cannot be the name of an environment", "is absolute",
	"filter is longer than 8192 bytes",
}

// tolerated tells whether the server takes a value that the document does not offer.
func tolerated(name string, v any, required bool) bool {
	_, isText := v.(string)
	switch {
	case !required && (v == nil || slices.Equal(textsOf(v), []string{""})): // They count as absent.
		return true
	case name == "tgt": // As in Salt, the text of any value can be a glob.
		return !isText && v != nil
	default:
		return false
	}
}

// TestDocumentHasTheServersRules changes one parameter or field at a time, to values on both sides of each
// documented limit and to a range of others. The server must refuse a request exactly if the document does.
func TestDocumentHasTheServersRules(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Simulator: true, Minions: 1, Files: map[string]string{"srv/salt/top.sls": "base: {}"},
	})
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	usual := map[string]any{
		"jid": jobsAs(t, l, "admin").submit(`{"tgt": "web1", "fun": "test.ping", "wait": true}`).JID,
		"id":  "absent", "minion": "web1", "path": "top.sls", "format": "csv", "on": "all", "status": "accepted",
		"tgt": "web1", "fun": "test.ping", "batch_size": 1.0, "name": "ci", "words": []any{},
		"username": "admin", "password": "admin",
	}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			if method == http.MethodHead { // It shares the handler of GET, and has no body to name a refusal's cause.
				continue
			}
			t.Run(operation.OperationID, func(t *testing.T) {
				r := ruleProbe{
					t: t, client: l.Login(t, "admin"), method: method, url: l.Gateway.URL + "/api/v1" + path,
					operation: operation, usual: usual,
				}
				r.tryParameters()
				r.tryFields()
			})
		}
	}
}

func TestAnswersStayOpenToNewFields(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	for name, schema := range document.Components.Schemas {
		open := schema.Value.AdditionalProperties.Has
		if closed := open != nil && !*open; closed != strings.HasSuffix(name, "Request") {
			t.Errorf("%s is closed to other fields: %t", name, closed)
		}
	}
}

// ruleProbe sends variants of one operation's request.
type ruleProbe struct {
	t           *testing.T
	client      *lab.Client
	method, url string
	operation   *openapi3.Operation
	// usual has a good value for each name that a request needs.
	usual map[string]any
}

func (r ruleProbe) tryParameters() {
	for _, ref := range r.operation.Parameters {
		p, schema := ref.Value, ref.Value.Schema.Value
		for _, v := range valuesFor(schema) {
			if !canCarry(p, v) {
				continue
			}
			refusal := r.send(map[string]any{p.Name: v}, r.usualBody())
			r.compare(p.Name, v, p.Required, schema.VisitJSON(v), refusal)
		}
	}
}

func (r ruleProbe) tryFields() {
	schema := r.bodySchema()
	if schema == nil {
		return
	}
	try := func(name string, body map[string]any) {
		_, known := schema.Properties[name]
		required := !known || slices.Contains(schema.Required, name) || name == "tgt"
		r.compare(name, body[name], required, schema.VisitJSON(body), r.send(nil, body))
	}
	unknown := r.usualBody()
	unknown["colour"] = "red"
	try("colour", unknown)

	for name, property := range schema.Properties {
		body := r.usualBody()
		delete(body, name)
		try(name, body)
		values := slices.Concat(valuesFor(property.Value), []any{nil, "a", 1.0, true, []any{}, map[string]any{}})
		if name == "username" || name == "password" {
			values = []any{nil, 1.0} // A wrong text is answered slowly.
		}
		for _, v := range values {
			body[name] = v
			try(name, body)
		}
	}
}

func (r ruleProbe) compare(name string, v any, required bool, documented error, refusal string) {
	r.t.Helper()
	explains := func(part string) bool { return strings.Contains(refusal, part) }
	shown := fmt.Sprintf("%#v", v)
	switch {
	case documented == nil && refusal != "" && !slices.ContainsFunc(beyondSchema, explains):
		r.t.Errorf("the document allows %s = %.60s, and the server says: %.200s", name, shown, refusal)
	case documented != nil && refusal == "" && !tolerated(name, v, required):
		r.t.Errorf("the server takes %s = %.60s, and the document says: %.100s", name, shown, firstLine(documented))
	}
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (r ruleProbe) bodySchema() *openapi3.Schema {
	if r.operation.RequestBody == nil {
		return nil
	}
	return r.operation.RequestBody.Value.Content.Get("application/json").Schema.Value
}

func (r ruleProbe) usualBody() map[string]any {
	body := map[string]any{}
	if schema := r.bodySchema(); schema != nil {
		for name := range schema.Properties {
			if v, ok := r.usual[name]; ok {
				body[name] = v
			}
		}
	}
	return body
}

// send gives the cause for which the server refused the request's form, or "" if it did not.
func (r ruleProbe) send(changed, body map[string]any) string {
	address, query, header := r.url, url.Values{}, http.Header{}
	for _, ref := range r.operation.Parameters {
		p := ref.Value
		v, given := changed[p.Name]
		if !given && !p.Required {
			continue
		}
		if !given {
			v = r.usual[p.Name]
		}
		texts := textsOf(v)
		switch p.In {
		case openapi3.ParameterInPath:
			address = strings.Replace(address, "{"+p.Name+"}", url.PathEscape(texts[0]), 1)
		case openapi3.ParameterInQuery:
			query[p.Name] = texts
		default:
			header.Set(p.Name, texts[0])
		}
	}
	text, err := json.Marshal(body)
	lab.Check(r.t, err)
	content := strings.NewReader(string(text))
	request, err := http.NewRequestWithContext(r.t.Context(), r.method, address+"?"+query.Encode(), content)
	lab.Check(r.t, err)
	maps.Copy(request.Header, header)
	response, err := r.client.HTTP.Do(request)
	lab.Check(r.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusBadRequest && response.StatusCode != http.StatusRequestEntityTooLarge {
		return ""
	}
	var problem api.Problem
	lab.Check(r.t, json.NewDecoder(response.Body).Decode(&problem))
	return problem.Detail
}

// canCarry tells whether HTTP has a way to send the value in that place.
func canCarry(p *openapi3.Parameter, v any) bool {
	text := strings.Join(textsOf(v), "")
	if len(text) > 50_000 {
		return false
	}
	return p.In == openapi3.ParameterInQuery ||
		text != "" && strings.TrimSpace(text) == text && !strings.ContainsAny(text, "\n/")
}

func textsOf(v any) (texts []string) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			texts = append(texts, textsOf(item)...)
		}
		return texts
	case float64:
		return []string{strconv.FormatFloat(v, 'f', -1, 64)}
	default:
		return []string{fmt.Sprint(v)}
	}
}

// valuesFor gives values of a schema's type: at its limits, just past them, and far enough out to meet a limit that
// it lacks.
func valuesFor(schema *openapi3.Schema) []any {
	switch {
	case len(schema.AllOf) > 0:
		return valuesFor(schema.AllOf[0].Value)
	case schema.Enum != nil:
		return append([]any{"another"}, schema.Enum...)
	case schema.Format == "date-time":
		return []any{
			"soon", time.Now().Add(-time.Hour).Format(time.RFC3339), time.Now().Add(time.Hour).Format(time.RFC3339),
		}
	case schema.Type.Is("boolean"):
		return []any{true, false, "perhaps"}
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return numbersFor(schema)
	case schema.Type.Is("string"):
		return textsFor(schema)
	case schema.Type.Is("array"):
		return listsFor(schema)
	default:
		return []any{
			"", " ", "0", "3", "0%", "0.5%", "150%", -1.0, 0.0, 2.5, []any{"test.ping"}, []any{""}, []any{1.0},
			strings.Repeat("a", target.MaxLength+1), map[string]any{"a": strings.Repeat("a", 20_000)},
		}
	}
}

func numbersFor(schema *openapi3.Schema) []any {
	numbers := []any{-1e12, 0.0, 0.5, 1e12}
	if schema.Min != nil {
		numbers = append(numbers, *schema.Min, *schema.Min-1, *schema.Min-0.01)
	}
	if schema.Max != nil {
		numbers = append(numbers, *schema.Max, *schema.Max+1, *schema.Max+0.01)
	}
	return numbers
}

func textsFor(schema *openapi3.Schema) []any {
	const jid = "20270102150405000000"
	texts := []any{
		"", " ", "a", "a=b", "a\nb", "/a", "Grain-PCRE", "list", strings.Repeat("a", 20_000),
		jid, jid + "0", jid + "_", jid + "_a-1",
		jid + "_" + strings.Repeat("1", 43), jid + "_" + strings.Repeat("1", 44),
	}
	if schema.MaxLength != nil {
		longest := int(*schema.MaxLength)
		texts = append(texts, strings.Repeat("a", longest), strings.Repeat("é", longest),
			strings.Repeat("a", longest+1))
	}
	return texts
}

func listsFor(schema *openapi3.Schema) (lists []any) {
	var good any
	for _, item := range valuesFor(schema.Items.Value) {
		lists = append(lists, []any{item})
		if good == nil && item != "" && schema.Items.Value.VisitJSON(item) == nil {
			good = item
		}
	}
	lengths := []int{1000}
	if schema.MaxItems != nil {
		lengths = append(lengths, int(*schema.MaxItems), int(*schema.MaxItems)+1)
	}
	for _, length := range lengths {
		lists = append(lists, slices.Repeat([]any{good}, length))
	}
	return lists
}
