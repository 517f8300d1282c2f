//go:build salt

package integration_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/openapi/client"
)

// askFileserver prints what the running master's own file server lists and serves in the environments that it names,
// and in those given. A second process may use the master's cache, as a runner does.
const askFileserver = `
import hashlib, json, sys
import salt.config, salt.fileserver
server = salt.fileserver.Fileserver(salt.config.master_config(sys.argv[1]))
server.update()
answers = {}
for env in server.envs() + sys.argv[2:]:
    load = lambda: {"saltenv": env}
    names = server.file_list(load())
    found = ((name, server.find_file("|" + name, env)) for name in names)
    answers[env] = {
        "lists": {"file_list": names, "dir_list": server.dir_list(load()),
                  "empty_dir_list": server.file_list_emptydirs(load()), "symlink_list": server.symlink_list(load())},
        "served": {name: f["back"] + " " + hashlib.sha256(open(f["path"], "rb").read()).hexdigest()
                   for name, f in found if f["path"]},
    }
print(json.dumps({"envs": sorted(server.envs()), "answers": answers}, default=bytes.decode))
`

// awkwardFiles makes two roots, two repositories and some pushed files that overlap in many ways.
func awkwardFiles(t *testing.T, m *lab.Master) error {
	one := filestest.Tree{
		"both.sls":          {Text: "git both"},
		"clash":             {Text: "git clash"},
		"salt/web/init.sls": {Text: "git web"},
		"salt/up":           {Link: "../both.sls"},
		"to-dir":            {Link: "salt"},
		"gone":              {Link: "nowhere"},
		"ping":              {Link: "ping"},
		"a.swp":             {Text: "git swap"},
		"private/k":         {Text: "git k"},
	}
	err := errors.Join(
		filestest.Tree{
			"srv/salt/both.sls":          {Text: "disk both"},
			"srv/salt/clash/in":          {Text: "in"},
			"srv/salt/hollow":            {Dir: true},
			"srv/salt/a.swp":             {Text: "disk swap"},
			"srv/salt/private/k":         {Text: "disk k"},
			"srv/salt/link":              {Link: "clash"},
			"srv/salt/pipe":              {Fifo: true},
			"formulas/zeta/dup":          {Text: "zeta"},
			"formulas/alpha/dup":         {Text: "alpha"},
			"formulas/mid/dup":           {Text: "mid"},
			"formulas/mid/東京/é ?":        {Text: "odd"},
			"pushed/web9/files/etc/motd": {Text: "motd"},
			"pushed/web9/files/top.sls":  {Text: "top"},
			"pushed/db9/files/dump":      {Text: "dump"},
		}.Write(m.Root),
		os.CopyFS(m.Path("master/var/cache/salt/master/minions"), os.DirFS(m.Path("pushed"))),
		filestest.Repository(t.Context(), m.Path("one"), map[string]filestest.Tree{
			"master": one, "dev": filestest.Texts("dev.sls", "dev", "salt/in-root", "dev root"),
			"feature/x": filestest.Texts("x.sls", "x"), "secret-1": filestest.Texts("s", "s"),
		}),
		filestest.Repository(t.Context(), m.Path("two"), map[string]filestest.Tree{
			"main": filestest.Texts("README", "readme", "salt/own", "own", "other/o", "o"),
			"dev":  filestest.Texts("salt/own", "dev own"),
		}))
	if err != nil {
		return err
	}
	_, err = filestest.Git(t.Context(), m.Path("one"), 1_700_000_100, "tag", "-a", "-m", "release", "v1", "dev")
	return err
}

const awkwardRoots = `
file_roots: {base: [$ROOT/srv/salt, $ROOT/formulas/*], dev: [$ROOT/formulas/mid]}
file_ignore_glob: ['*.swp', 'private/*']
fileserver_list_cache_time: 0
`

const everyFileSetting = `
fileserver_backend: [gitfs, roots, minionfs]
file_recv: true
minionfs_mountpoint: salt://pushed
minionfs_blacklist: ['db*']
gitfs_saltenv_blacklist: ['secret-\d']
gitfs_saltenv: [{qa: [{ref: v1}, {root: salt}]}, {dev: [{mountpoint: 'salt://global/'}]}]
gitfs_remotes:
  - file://$ROOT/one
  - file://$ROOT/one: [{name: again}, {all_saltenvs: feature/x}, {mountpoint: everywhere}, ` +
	`{saltenv_whitelist: 'base, qa'}, {ref_types: branch}]
  - file://$ROOT/two:
    - fallback: main
    - disable_saltenv_mapping: true
    - saltenv: [{base: [{ref: dev}]}, {prod: [{ref: main}, {root: other}, {mountpoint: p}]}, {qa: [{mountpoint: q}]}]`

func TestFilesEqualSalts(t *testing.T) {
	t.Parallel()
	const remotes = "gitfs_remotes: ['file://$ROOT/one', " +
		"{'file://$ROOT/two': [{base: main}, {root: salt/}, {mountpoint: 'salt://m/n'}]}]\n"
	for name, settings := range map[string]string{
		"roots": "fileserver_backend: [roots]",
		"gitfs": remotes + "fileserver_backend: [gitfs]\ngitfs_provider: pygit2",
		"roots then gitfs": remotes + "fileserver_backend: [roots, git]\n" +
			"gitfs_provider: gitpython\nhash_type: sha512\nfileserver_followsymlinks: false",
		"every setting": everyFileSetting,
		"gitcli": remotes + "fileserver_backend: [gitfs]\n" +
			"gitfs_provider: gitcli\ngitfs_fallback: dev",
		"every setting under gitcli": everyFileSetting + "\ngitfs_provider: gitcli",
	} {
		t.Run(name, func(t *testing.T) {
			opts := lab.Options{
				Minions: lab.NoMinions, MasterConfig: awkwardRoots + settings,
				Prepare: func(m *lab.Master) error { return awkwardFiles(t, m) },
			}
			if strings.Contains(settings, "gitcli") {
				opts.Release = release.Newest.String()
			}
			l := lab.Start(t, opts)
			commit, err := filestest.Git(t.Context(), l.Path("one"), 0, "rev-parse", "dev")
			lab.Check(t, err)
			_, err = l.SaltRun(t.Context(), "fileserver.update")
			lab.Check(t, err)
			unnamed := []string{"secret-1", "nope"}
			if !strings.Contains(settings, "gitpython") { // It raises when one remote lacks the commit.
				unnamed = append(unnamed, commit, commit[:7])
			}
			compareWithSalt(t, l, unnamed...)
		})
	}
}

func compareWithSalt(t *testing.T, l *lab.Lab, moreEnvs ...string) {
	args := append([]string{filepath.Join(l.ConfigDir, "master")}, moreEnvs...)
	out, err := l.Python(t.Context(), askFileserver, args...)
	lab.Check(t, err)
	var salt struct {
		Envs    []string
		Answers map[string]struct {
			Lists  map[string]any
			Served map[string]string
		}
	}
	lab.Check(t, json.Unmarshal(out, &salt))
	c := l.Login(t, "admin")
	var envs []string
	callFiles(t, c, `{"client": "runner", "fun": "fileserver.envs"}`, &envs)
	if !slices.Equal(envs, salt.Envs) || len(salt.Answers["base"].Served) < 3 {
		t.Errorf("the environments are %q, and Salt gives %s", envs, out)
	}
	for env, want := range salt.Answers {
		lists := map[string]any{}
		for fun := range want.Lists {
			var list any
			callFiles(t, c, fmt.Sprintf(`{"client": "runner", "fun": "fileserver.%s", "saltenv": %q}`, fun, env), &list)
			lists[fun] = list
		}
		if diff := cmp.Diff(want.Lists, lists); diff != "" {
			t.Errorf("the lists of %s (-Salt +saltgate):\n%s", env, diff)
		}
		if diff := cmp.Diff(want.Served, servedFiles(t, c, env), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("the content of %s (-Salt +saltgate):\n%s", env, diff)
		}
	}
}

// servedFiles gives the backend and the ETag of each file that is served, and checks its content.
func servedFiles(t *testing.T, c *lab.Client, env string) map[string]string {
	reply, err := c.ListFilesWithResponse(t.Context(), &client.ListFilesParams{Saltenv: &env, Recursive: new(true)})
	lab.Check(t, err)
	served := map[string]string{}
	if reply.JSON200 == nil {
		return served
	}
	for _, item := range reply.JSON200.Items {
		if item.Type == "file" && item.Served == nil {
			served[item.Path] = *item.Backend + " " + *item.Etag
			query := url.Values{"saltenv": {env}, "path": {item.Path}}.Encode()
			got := c.Do(http.MethodGet, "/api/v1/files/content?"+query, "")
			if fileETag(string(got.Body)) != *item.Etag {
				t.Errorf("%q in %s gave %d %.200q, which does not have the listed ETag",
					item.Path, env, got.Status, got.Body)
			}
		}
	}
	return served
}
