package handlers

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/labstack/echo/v4"

	v1 "github.com/saltgate/saltgate/handlers/v1"
)

func fetch(h http.Handler, path string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	answer := httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	h.ServeHTTP(answer, request)
	return answer
}

func testConsole(t *testing.T) http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = v1.ErrorHandler(slog.New(slog.DiscardHandler))
	e.Use(setHeaders)
	build := fstest.MapFS{
		"index.html":        {Data: []byte(`<head><base href="/ui/" /></head>`)},
		"assets/app-abc.js": {Data: []byte(strings.Repeat("let a;", 1000))},
	}
	if err := (console{build: build}).mount(e); err != nil {
		t.Fatal(err)
	}
	return e
}

func TestEachAddressOfTheUIGivesItsPage(t *testing.T) {
	h := testConsole(t)
	for path, base := range map[string]string{
		"/ui/": "./", "/ui/jobs?path=a/b": "./", "/ui/index.html": "./", "/ui/minions/web1.example.com": "./../",
		"/ui/minions/a%2Fb": "./../",
	} {
		got := fetch(h, path)
		policy := got.Header().Get("Content-Security-Policy")
		if !strings.Contains(got.Body.String(), `<base href="`+base+`"`) ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			got.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("%s: %v %s", path, got.Header(), got.Body)
		}
	}
	got := fetch(h, "/ui/", "Cookie", failureCookie+"=%22%3E%3Cb%3Eno")
	if !strings.Contains(got.Body.String(), `content="&#34;&gt;&lt;b&gt;no"`) ||
		!strings.Contains(got.Header().Get("Set-Cookie"), "Max-Age=0") {
		t.Errorf("after a failed sign-on: %v %s", got.Header(), got.Body)
	}
}

func TestAssetsAreCompressedAndCachedForGood(t *testing.T) {
	h := testConsole(t)
	got := fetch(h, "/ui/assets/app-abc.js", "Accept-Encoding", "gzip, br")
	if header := got.Header(); header.Get("Content-Encoding") != "gzip" || got.Body.Len() > 200 ||
		!strings.Contains(header.Get("Cache-Control"), "immutable") ||
		!strings.Contains(header.Get("Content-Type"), "javascript") {
		t.Errorf("got %d bytes with %v", got.Body.Len(), header)
	}
	got = fetch(h, "/ui/assets/app-old.js", "Accept-Encoding", "gzip")
	if got.Code != http.StatusNotFound || got.Header().Get("Cache-Control") != "no-store" {
		t.Errorf("a file of another release: %d %v", got.Code, got.Header())
	}
}

type dialect struct {
	http.Handler
	app bool
}

func (d dialect) HasApp() bool { return d.app }

func TestOnlyABrowserIsLedFromTheRootToTheUI(t *testing.T) {
	browser := []string{"Accept", "text/html", "Upgrade-Insecure-Requests", "1"}
	for _, c := range []struct {
		path   string
		app    bool
		header []string
		want   string
	}{
		{"/", false, browser, "ui/"}, {"/", true, browser, ""}, {"/login", false, browser, ""},
		{"/", false, browser[:2], ""},
	} {
		h := leadBrowsersToUI(dialect{http.NotFoundHandler(), c.app})
		if got := fetch(h, c.path, c.header...).Header().Get("Location"); got != c.want {
			t.Errorf("%v leads to %q", c, got)
		}
	}
}
