package saltapi

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// defaultBodyLimit is above the megabyte that salt-api documents, as it never applies that one.
const defaultBodyLimit = 16 << 20

// serverSettings apply to the whole server, and are read where it listens and logs people in.
var serverSettings = []string{"host", "port", "ssl_crt", "ssl_key", "ssl_chain", "disable_ssl", "api_acl"}

// settings is the master's rest_cherrypy section. URL paths are kept as their segments.
type settings struct {
	rootPrefix, hookPath, appPath, staticPath []string
	app, static, favicon                      string
	accessLog, errorLog                       string
	origins, addresses                        []string
	bodyLimit                                 int64
	sessions, openHook, openStats             bool
	// ignored names the settings that have no meaning here.
	ignored []string
}

func readSettings(section *value.Map) (settings, error) {
	in := settingsReader{rest: section.Clone()}
	s := settings{
		rootPrefix: segments(in.text("root_prefix")),
		hookPath:   segments(cmp.Or(in.text("webhook_url"), "hook")),
		appPath:    segments(cmp.Or(in.text("app_path"), "app")),
		staticPath: segments(cmp.Or(in.text("static_path"), "static")),
		app:        in.text("app"),
		static:     in.folder("static"),
		favicon:    in.text("favicon"),
		accessLog:  in.text("log_access_file"),
		errorLog:   in.text("log_error_file"),
		origins:    in.texts("cors_origin"),
		addresses:  in.texts("authorized_ips"),
		bodyLimit:  in.size("max_request_body_size", defaultBodyLimit),
		sessions:   in.flag("enable_sessions", true),
		openHook:   in.flag("webhook_disable_auth", false),
		openStats:  in.flag("stats_disable_auth", false),
	}
	for name := range in.rest.Named() {
		if !slices.Contains(serverSettings, name) {
			s.ignored = append(s.ignored, name)
		}
	}
	return s, in.err
}

// settingsReader takes settings out of a section, and keeps the first mistake.
type settingsReader struct {
	rest *value.Map
	err  error
}

func take[T any](in *settingsReader, name, kind string, fallback T) T {
	given := in.rest.Delete(name)
	if given == nil {
		return fallback
	}
	v, ok := given.(T)
	if !ok && in.err == nil {
		in.err = fmt.Errorf("rest_cherrypy: %s must be %s, not %s", name, kind, value.Repr(given))
	}
	return v
}

func (in *settingsReader) text(name string) string { return take(in, name, "text", "") }

// flag refuses text: Python takes a quoted 'False' as true, which would open a webhook to everybody.
func (in *settingsReader) flag(name string, fallback bool) bool {
	if n, isNumber := in.rest.Get(name).(int64); isNumber {
		in.rest.Set(name, n != 0)
	}
	return take(in, name, "True or False, without quotes", fallback)
}

func (in *settingsReader) size(name string, fallback int64) int64 {
	if n := take(in, name, "a number of bytes", fallback); n > 0 {
		return n
	}
	return fallback
}

func (in *settingsReader) texts(name string) []string {
	if one := in.rest.Text(name); one != "" {
		in.rest.Set(name, []any{one})
	}
	var texts []string
	for _, item := range take[[]any](in, name, "text or a list", nil) {
		texts = append(texts, value.Str(item))
	}
	return texts
}

func (in *settingsReader) folder(name string) string {
	dir := in.text(name)
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		home, err := os.UserHomeDir()
		if in.err == nil {
			in.err = err
		}
		return filepath.Join(home, rest)
	}
	return dir
}

// segments splits a URL path as CherryPy does: doubled and trailing slashes mean nothing.
func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// under gives what follows prefix in path.
func under(prefix, path []string) ([]string, bool) {
	if len(path) < len(prefix) || !slices.Equal(path[:len(prefix)], prefix) {
		return nil, false
	}
	return path[len(prefix):], true
}
