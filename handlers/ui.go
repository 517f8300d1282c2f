package handlers

import (
	"compress/gzip"
	"html"
	"io/fs"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/web"
)

const (
	uiPrefix = "/ui"
	uiHome   = uiPrefix + "/"
	// uiPolicy lets the page load only its own files, and stops any text from becoming markup or script.
	uiPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'; " +
		"require-trusted-types-for 'script'"
)

// console serves the web UI's build.
type console struct {
	build fs.FS
	files http.Handler
}

func mountUI(e *echo.Echo) error {
	build, err := web.Build()
	if err != nil {
		return err
	}
	return console{build: build}.mount(e)
}

func (h console) mount(e *echo.Echo) error {
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestCompression), gzhttp.EnableZstd(false))
	if err != nil {
		return err
	}
	h.files = compress(http.StripPrefix(uiPrefix, http.FileServerFS(h.build)))
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, uiPrefix, func(c echo.Context) error {
		toUI(c.Response())
		return nil
	})
	e.Match(read, uiHome+"*", h.serve)
	return nil
}

// serve answers with a file of the build, or else with the page, which reads the rest of the address itself.
func (h console) serve(c echo.Context) error {
	name := strings.TrimPrefix(c.Request().URL.Path, uiHome)
	hashed := strings.HasPrefix(name, "assets/")
	if info, err := fs.Stat(h.build, name); err != nil || info.IsDir() || name == "index.html" {
		if hashed {
			return api.NotFound.Errorf("this saltgate's UI has no file %.200q; reload the page", name)
		}
		return h.page(c)
	}
	if hashed {
		c.Response().Header().Set(echo.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	h.files.ServeHTTP(c.Response(), c.Request())
	return nil
}

// page gives index.html. Its base is relative, so that the UI also works under a path that a proxy adds.
func (h console) page(c echo.Context) error {
	index, err := fs.ReadFile(h.build, "index.html")
	if err != nil {
		return err
	}
	depth := strings.Count(c.Request().URL.EscapedPath(), "/") - strings.Count(uiHome, "/")
	page := strings.Replace(string(index), `<base href="`+uiHome, `<base href="./`+strings.Repeat("../", depth), 1)
	if failure := takeSignOnFailure(c); failure != "" {
		meta := `<meta name="sso-error" content="` + html.EscapeString(failure) + `">`
		page = strings.Replace(page, "</head>", meta+"</head>", 1)
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentSecurityPolicy, uiPolicy)
	header.Set(echo.HeaderReferrerPolicy, "same-origin")
	return c.HTML(http.StatusOK, page)
}

// leadBrowsersToUI sends a person who opens the bare address to the UI, unless rest_cherrypy's app is served there.
// Accept cannot tell, as Java's HTTP client asks for text/html too; only browsers send Upgrade-Insecure-Requests.
func leadBrowsersToUI(saltAPI http.Handler) http.Handler {
	if dialect, ok := saltAPI.(interface{ HasApp() bool }); !ok || dialect.HasApp() {
		return saltAPI
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Upgrade-Insecure-Requests") != "" {
			toUI(w)
			return
		}
		saltAPI.ServeHTTP(w, r)
	})
}

// toUI redirects from / or /ui. http.Redirect would make the address absolute, and lose a proxy's path.
func toUI(w http.ResponseWriter) {
	w.Header().Set(echo.HeaderLocation, strings.TrimPrefix(uiHome, "/"))
	w.Header().Set(echo.HeaderCacheControl, "no-store")
	w.WriteHeader(http.StatusFound)
}
