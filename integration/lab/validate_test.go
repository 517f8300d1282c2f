package lab

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// witness is a test that only notes that it was failed.
type witness struct {
	testing.TB
	failed bool
}

func (w *witness) Errorf(string, ...any) { w.failed = true }

func TestClientFailsTheTestOnAnUndocumentedResponse(t *testing.T) {
	const (
		plain   = "application/json"
		problem = "application/problem+json"
		login   = `{"token": "t", "expires_at": "2030-01-02T03:04:05Z"}`
	)
	for _, c := range []struct {
		name, path  string
		status      int
		media, body string
		valid       bool
	}{
		{"as documented", "/api/v1/login", 200, plain, login, true},
		{"outside the API", "/login", 200, plain, `[]`, true},
		{"a missing field", "/api/v1/login", 200, plain, `{"token": "t"}`, false},
		{"a wrong type", "/api/v1/login", 200, plain, `{"token": 1, "expires_at": "2030-01-02T03:04:05Z"}`, false},
		{"a wrong time", "/api/v1/login", 200, plain, `{"token": "t", "expires_at": "soon"}`, false},
		{"no body", "/api/v1/login", 200, plain, ``, false},
		{"another success", "/api/v1/login", 201, plain, login, false},
		{"another media type", "/api/v1/login", 200, "text/html", login, false},
		{"an error that is no problem", "/api/v1/login", 500, problem, `{"message": "oops"}`, false},
		{"an undocumented route", "/api/v1/secret", 200, plain, `{}`, false},
		{"a bare 404", "/api/v1/secret", 404, plain, `{"message": "Not Found"}`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.media)
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			test := &witness{TB: t}
			response := (&Gateway{URL: server.URL}).Anonymous(test).Do(http.MethodPost, c.path, "{}")
			if test.failed == c.valid || string(response.Body) != c.body {
				t.Errorf("failed: %t, body: %s", test.failed, response.Body)
			}
		})
	}
}
