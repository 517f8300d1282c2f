package saltapi

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestNegotiate(t *testing.T) {
	for header, want := range map[string]string{
		"": jsonType, "*/*": jsonType, "application/*": jsonType, "application/json, text/plain, */*": jsonType,
		"application/json, application/x-yaml":    yamlType,
		"application/x-yaml;q=0.1, */*; q=0.5":    jsonType,
		"text/html, application/x-yaml;v=1;q=0.9": yamlType,
		"application/json;q=0":                    "", "text/yaml": "", "application/json;q=high": "",
	} {
		if got, err := negotiate(header); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", header, got, err, want)
		}
	}
}

// parseBody decodes the body of a guarded request.
func parseBody(contentType string, raw []byte) (data any, err error) {
	in := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(raw))
	in.Header.Set("Content-Type", contentType)
	guard.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) {
		data, err = (&request{Request: in, raw: raw}).decodeBody()
	})).ServeHTTP(httptest.NewRecorder(), in)
	return data, err
}

const form = "application/x-www-form-urlencoded"

func TestNoTypeOfBodyGrowsPastTheLimitOnValues(t *testing.T) {
	times := strings.Repeat
	tiny := "[" + times("0,", guard.MaxValues) + "0]"
	aliased := "[&a [" + times("x,", 99) + "x]" + times(",*a", 100) + "]"
	for name, c := range map[string]struct {
		contentType, body string
		refused           bool
	}{
		"JSON":                  {jsonType, tiny, true},
		"JSON as plain text":    {"text/plain", tiny, true},
		"YAML":                  {yamlType, tiny, true},
		"a stranger's YAML":     {yamlType, "[" + times("0,", maxAnonymousMarks) + "0]", true},
		"YAML in a form":        {form, "arg=" + tiny, true},
		"aliases across a form": {form, times("arg="+url.QueryEscape(aliased)+"&", 60), true},
		"a few aliases":         {form, "arg=" + url.QueryEscape(aliased), false},
		"a table in JSON":       {jsonType, `["` + tiny + `"]`, false},
		"a table in a form":     {form, "arg=a%0A" + tiny, false},
		"a table as plain text": {"text/plain", "a\n" + tiny, false},
	} {
		_, err := parseBody(c.contentType, []byte(c.body))
		if (err != nil) != c.refused || c.refused && pageOf(err).status != http.StatusRequestEntityTooLarge {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestAWebhookIsCheckedBeforeItIsDecoded(t *testing.T) {
	h, err := New(t.Context(), Options{
		WebhookSecrets: []string{"0123456789abcdef"}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	in := httptest.NewRequest(http.MethodPost, "/hook", strings.NewReader("["))
	out := httptest.NewRecorder()
	in.Header.Set("Content-Type", jsonType)
	h.ServeHTTP(out, in)
	if out.Code != http.StatusUnauthorized {
		t.Errorf("got %d %s", out.Code, out.Body)
	}
}

func TestParseBody(t *testing.T) {
	for _, c := range []struct{ contentType, body, want string }{
		{form, "batch=50%&fun=a;b&tgt=%C3%BC+%zz&blank=&bare", `{'batch': '50%', 'fun': 'a;b', 'tgt': 'ü %zz'}`},
		{
			form, "tgt=a&tgt=b&n=1&arg=[1]&kwarg={'k': 2}",
			`{'tgt': ['a', 'b'], 'n': '1', 'arg': [[1]], 'kwarg': {'k': 2}}`,
		},
		{
			"Application/JSON; charset=UTF-8",
			"\ufeff{\"n\": 1,\r\n\"n\": 9007199254740993}\r\n", `{'n': 9007199254740993}`,
		},
		{"text/yaml", "\ufeff# a comment\r\n- mode: 0644\r\n", `[{'mode': 644}]`},
		{"text/plain", `[1]`, `[1]`},
		{"text/plain", `[1`, `'[1'`},
	} {
		if got, err := parseBody(c.contentType, []byte(c.body)); err != nil || value.Repr(got) != c.want {
			t.Errorf("%q gave %s, %v; want %s", c.body, value.Repr(got), err, c.want)
		}
	}
}

func TestJSONIsLaidOutAsPythonDoes(t *testing.T) {
	got := value.SpacedJSON(value.NewMap("a,b:", []any{
		`ü <&> "x", \`, `\u003c`, value.NewMap(), 2.0, []string{"a", "<\n"},
	}))
	if want := `{"a,b:": ["ü <&> \"x\", \\", "\\u003c", {}, 2.0, ["a", "<\n"]]}`; string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func FuzzFormSurvivesJSON(f *testing.F) {
	f.Add(`arg=a&arg=%5B1%5D&kwarg={a: "<\\"}&x=%zz%ff+ü<`)
	f.Fuzz(func(t *testing.T, body string) {
		form, _ := parseBody(form, []byte(body))
		compact, _ := value.ParsePythonJSON(value.JSON(form))
		if spaced, err := value.ParsePythonJSON(value.SpacedJSON(form)); err != nil || !value.Equal(spaced, compact) {
			t.Errorf("%s became %s: %v", value.JSON(form), value.SpacedJSON(form), err)
		}
	})
}

func TestSettings(t *testing.T) {
	s, err := readSettings(value.NewMap("port", 8000, "debug", true, "thread_pool", 5,
		"stats_disable_auth", int64(1), "authorized_ips", "192.0.2.7"))
	if err != nil || !s.openStats || s.openHook || !s.sessions || len(s.addresses) != 1 ||
		!slices.Equal(s.ignored, []string{"debug", "thread_pool"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	for name, wrong := range map[string]any{
		"webhook_disable_auth": "False", "max_request_body_size": "1M",
		"static": true, "authorized_ips": value.NewMap(),
	} {
		if _, err := readSettings(value.NewMap(name, wrong)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %s gave %v", name, value.Repr(wrong), err)
		}
	}
}
