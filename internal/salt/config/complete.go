package config

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

//go:embed defaults.yaml
var defaultsText []byte

var defaults = sync.OnceValue(func() *value.Map {
	document, err := saltyaml.Parse(defaultsText)
	m, ok := document.(*value.Map)
	if !ok {
		panic(err)
	}
	return m
})

func withDefaults(settings *value.Map) *value.Map {
	opts := defaults().Clone()
	replace(opts, settings)
	return opts
}

// complete derives and tidies settings, as the master does when it starts.
func (m *Master) complete() error {
	opts := m.Opts
	if m.Opts.Map("external_auth").Has("rest") {
		opts.Set("keep_acl_in_token", true)
	}
	if opts.Has("environment") && opts.Get("saltenv") == nil {
		opts.Set("saltenv", opts.Get("environment"))
	}
	for _, setting := range []string{"open_mode", "auto_accept"} {
		opts.Set(setting, opts.Get(setting) == true)
	}
	for _, setting := range []string{"file_ignore_glob", "file_ignore_regex"} {
		opts.Set(setting, asList(opts.Get(setting)))
	}
	for _, setting := range []string{"file_roots", "pillar_roots"} {
		opts.Set(setting, tidyRoots(opts.Map(setting)))
	}
	opts.Set("hash_type", strings.ToLower(opts.Text("hash_type")))
	opts.Set("fileserver_backend", fullBackendNames(opts.Get("fileserver_backend")))
	opts.Set("nodegroups", nodegroups(opts.Get("nodegroups")))
	return m.completePaths()
}

func (m *Master) completePaths() error {
	f := &fields{Master: m}
	cache := f.text("cachedir")
	// Salt's guard against a socket's path that is too long for the kernel.
	if utf8.RuneCountInString(f.text("sock_dir")) > utf8.RuneCountInString(cache)+10 {
		m.Opts.Set("sock_dir", filepath.Join(cache, ".salt-unix"))
	}
	m.Opts.Set("token_dir", filepath.Join(cache, "tokens"))
	if !value.Truthy(m.Opts.Get("extension_modules")) {
		m.Opts.Set("extension_modules", filepath.Join(cache, "extmods"))
	}
	root, err := filepath.Abs(f.text("root_dir"))
	if err != nil {
		return err
	}
	for _, setting := range []string{"pki_dir", "cachedir", "sock_dir", "token_dir", "extension_modules"} {
		m.Opts.Set(setting, filepath.Join(root, strings.TrimPrefix(f.text(setting), root+"/")))
	}
	if m.Opts.Get("cluster_id") != nil && !value.Truthy(m.Opts.Get("cluster_pki_dir")) {
		m.Opts.Set("cluster_pki_dir", m.Opts.Get("pki_dir"))
	}
	return f.err
}

// tidyRoots gives each environment a name that is text, and a list of folders. Patterns among them stay,
// since what they match changes while the configuration does not.
func tidyRoots(roots *value.Map) *value.Map {
	if roots == nil {
		return value.NewMap("base", []any{"/srv/salt"})
	}
	tidy := &value.Map{}
	for env, folders := range roots.All() {
		tidy.Set(value.Str(env), value.FromStrings(value.Strings(folders)))
	}
	return tidy
}

func fullBackendNames(setting any) any {
	names := value.Strings(setting)
	if names == nil {
		return setting
	}
	for i, name := range names {
		names[i] = BackendName(name)
	}
	return value.FromStrings(names)
}

// BackendName gives the full name of a file server backend, such as gitfs for git.
func BackendName(name string) string {
	if slices.Contains([]string{"git", "hg", "svn", "minion"}, name) {
		return name + "fs"
	}
	return name
}

// nodegroups also takes nothing, and a list of maps with one group each.
func nodegroups(setting any) any {
	list, ok := setting.([]any)
	if !ok && setting != nil {
		return setting
	}
	groups := &value.Map{}
	for _, item := range list {
		group, _ := item.(*value.Map)
		if group.Len() != 1 {
			return setting
		}
		replace(groups, group)
	}
	return groups
}
