package handlers

import (
	"compress/gzip"
	"crypto/rand"
	"fmt"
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
	// The nonce is for the style sheet that the editor makes.
	uiPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// console serves the web UI's build.
type console struct {
	build fs.FS
}

func mountUI(e *echo.Echo) error {
	build, err := web.Build()
	if err != nil {
		return err
	}
	return console{build}.mount(e)
}

func (h console) mount(e *echo.Echo) error {
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestCompression), gzhttp.EnableZstd(false))
	if err != nil {
		return err
	}
	compressed := echo.WrapMiddleware(func(next http.Handler) http.Handler { return compress(next) })
	read := []string{http.MethodGet, http.MethodHead}
	e.Match(read, uiPrefix, func(c echo.Context) error { return c.Redirect(http.StatusFound, uiHome) })
	e.Match(read, uiHome+"*", h.serve, compressed)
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
	http.ServeFileFS(c.Response(), c.Request(), h.build, name)
	return nil
}

// page writes what the scripts need to know of this request into the head of index.html.
func (h console) page(c echo.Context) error {
	index, err := fs.ReadFile(h.build, "index.html")
	if err != nil {
		return err
	}
	nonce := rand.Text()
	notes := `<meta property="csp-nonce" nonce="` + nonce + `">`
	if failure := takeSignOnFailure(c); failure != "" {
		notes += `<meta name="sso-error" content="` + html.EscapeString(failure) + `">`
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentSecurityPolicy, fmt.Sprintf(uiPolicy, nonce))
	header.Set(echo.HeaderReferrerPolicy, "same-origin")
	return c.HTML(http.StatusOK, strings.Replace(string(index), "</head>", notes+"</head>", 1))
}

// leadBrowsersToUI sends a person who opens the bare address to the UI, unless rest_cherrypy's app is served there.
// Accept cannot tell, as Java's HTTP client asks for text/html too; only browsers send Upgrade-Insecure-Requests.
func leadBrowsersToUI(saltAPI http.Handler) http.Handler {
	if dialect, ok := saltAPI.(interface{ HasApp() bool }); !ok || dialect.HasApp() {
		return saltAPI
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Upgrade-Insecure-Requests") != "" {
			http.Redirect(w, r, uiHome, http.StatusFound)
			return
		}
		saltAPI.ServeHTTP(w, r)
	})
}
