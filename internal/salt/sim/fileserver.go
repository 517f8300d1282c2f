package sim

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// roots is file_roots or pillar_roots: the folders of each environment.
type roots struct{ *value.Map }

func (m *Master) fileRoots() roots { return roots{m.opts().Map("file_roots")} }

func (r roots) envs() []string {
	var envs []string
	for env := range r.Named() {
		envs = append(envs, env)
	}
	return envs
}

// find gives every file that has a path in an environment. The first is the one served.
func (r roots) find(env, path string) []string {
	var found []string
	for _, root := range value.Strings(r.Get(env)) {
		full := filepath.Join(root, path)
		if info, err := os.Stat(full); err == nil && filepath.IsLocal(path) && info.Mode().IsRegular() {
			found = append(found, full)
		}
	}
	return found
}

func (r roots) read(env, path string) (string, bool) {
	found := r.find(env, path)
	if found == nil {
		return "", false
	}
	content, err := os.ReadFile(found[0])
	return string(content), err == nil
}

// readSLS finds "a.b" as a/b.sls or a/b/init.sls.
func (r roots) readSLS(env, name string) (string, bool) {
	stem := strings.ReplaceAll(name, ".", "/")
	if text, ok := r.read(env, stem+".sls"); ok {
		return text, true
	}
	return r.read(env, stem+"/init.sls")
}

// list gives the sorted paths of an environment's files, or of its directories.
func (r roots) list(env, prefix string, dirs bool) []string {
	paths := []string{}
	for _, root := range value.Strings(r.Get(env)) {
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && path != "." && entry.IsDir() == dirs && release.Newest.MatchesFilePrefix(path, prefix) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

var fileModule = module{
	"cp.list_master": {
		"saltenv=None, prefix=''", "Lists the files on the master.",
		func(e *execution, a arguments) (any, error) {
			return value.FromStrings(e.master.fileRoots().list(a.saltenv(), a.str("prefix"), false)), nil
		},
	},
	"slsutil.renderer": {
		"path=None, string=None, default_renderer=jinja|yaml, **kwargs", "Renders a salt:// file as an SLS.",
		func(e *execution, a arguments) (any, error) {
			more := arguments{Map: a.keywords}
			// Of templates that call a function, only two of saltgate's own are modelled.
			if a.str("string") == normalize.SignaturesTemplate {
				return describe(minionFunctions, []any{more.Get("pattern")}, printedArgspec), nil
			}
			if a.str("string") == normalize.PrivateRendering {
				rendered, err := e.renderFile(more.str("file"), more.saltenv(), more.str("pipe"))
				return normalize.PrivatePrefix + string(value.SpacedJSON(rendered)), err
			}
			return e.renderFile(a.str("path"), more.saltenv(), a.str("default_renderer"))
		},
	},
}

func (e *execution) renderFile(url, saltenv, renderers string) (any, error) {
	text, ok := e.master.fileRoots().read(saltenv, strings.TrimPrefix(strings.TrimPrefix(url, "salt://"), "|"))
	if !ok {
		return value.NewMap(), nil
	}
	if renderers == "jinja" && !strings.HasPrefix(text, "#!") {
		return substitute(text, e.minion.facts())
	}
	return render(text, e.minion.facts())
}

func (a arguments) saltenv() string {
	if a.flag("saltenv") {
		return a.str("saltenv")
	}
	return "base"
}
