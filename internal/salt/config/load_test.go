package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// tree is a configuration folder, in whose files $DIR stands for the folder.
type tree map[string]string

func (files tree) write(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "$DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, dir string) *config.Master {
	t.Helper()
	m, err := config.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// layouts are folders with the Python repr of some settings. A test under the salt tag compares all settings with Salt's.
var layouts = map[string]struct {
	files tree
	want  map[string]string
}{
	"defaults": {
		tree{"master": "# nothing\n"},
		map[string]string{"ret_port": "4506", "token_dir": "'/var/cache/salt/master/tokens'", "netapi_enable_clients": "[]"},
	},
	"no main file": {tree{"master.d/a.conf": "timeout: 9"}, map[string]string{"timeout": "9"}},
	"master.d merges within itself and replaces the main file": {
		tree{
			"master":          "external_auth: {pam: {old: ['.*']}}\ntimeout: 7",
			"master.d/a.conf": "external_auth: {pam: {ann: [test.*]}}\nnetapi_enable_clients: [local, runner]",
			"master.d/b.conf": "external_auth: {pam: {ann: [test.*, cmd.*], bob: []}}\n" +
				"netapi_enable_clients: [wheel, local]",
			"master.d/.#c.conf": "timeout: 1", "master.d/c.conf.bak": "timeout: 2", "master.d/empty.conf": "",
		},
		map[string]string{
			"external_auth":         "{'pam': {'ann': ['test.*', 'cmd.*'], 'bob': []}}",
			"netapi_enable_clients": "['local', 'runner', 'wheel']", "timeout": "7",
		},
	},
	"include replaces master.d, and nests": {
		tree{
			"master":          "include: ['more/[!x]*', $DIR/absent]",
			"master.d/a.conf": "nodegroups: {a: 'a*'}\ninclude: inner\ntimeout: 1", "master.d/inner": "timeout: 2",
			"more/b": "nodegroups: {b: 'b*'}", "more/x": "ret_port: 1",
		},
		map[string]string{"nodegroups": "{'b': 'b*'}", "timeout": "2", "ret_port": "4506"},
	},
	"default_include": {
		tree{"master": "default_include: other/*.yml", "other/a.yml": "timeout: 3", "master.d/a.conf": "ret_port: 1"},
		map[string]string{"timeout": "3", "ret_port": "4506"},
	},
	"root_dir": {
		tree{"master": "root_dir: /opt/s/\ncachedir: /opt/s/the/cache\npki_dir: keys\nfile_roots: {base: [/srv/x]}"},
		map[string]string{
			"cachedir": "'/opt/s/the/cache'", "token_dir": "'/opt/s/the/cache/tokens'", "pki_dir": "'/opt/s/keys'",
			"sock_dir": "'/opt/s/var/run/salt/master'", "file_roots": "{'base': ['/srv/x']}",
		},
	},
	"a short cachedir moves the sockets": {tree{"master": "cachedir: /c"}, map[string]string{"sock_dir": "'/c/.salt-unix'"}},
	"tidying": {
		tree{"master": `
file_roots: {base: [$DIR/srv, /absent], bad: /z}
pillar_roots:
fileserver_backend: [git, roots]
file_ignore_glob: '*.swp'
nodegroups: [{a: 'a*'}, {b: [b1, b2]}]
hash_type: SHA512
environment: prod
auto_accept: 1
external_auth: {rest: {^url: x}}`},
		map[string]string{
			"file_roots":         "{'base': ['$DIR/srv', '/absent'], 'bad': []}",
			"fileserver_backend": "['gitfs', 'roots']", "file_ignore_glob": "['*.swp']", "hash_type": "'sha512'",
			"nodegroups": "{'a': 'a*', 'b': ['b1', 'b2']}", "saltenv": "'prod'",
			"auto_accept": "False", "keep_acl_in_token": "True",
		},
	},
	"saved on Windows": {
		tree{"master": "\ufeff# note\r\ntimeout: 8 # seconds\r\nnodegroups:\r\n"},
		map[string]string{"timeout": "8", "nodegroups": "{}"},
	},
}

func TestLoadMergesAsSaltDoes(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			dir := layout.files.write(t, t.TempDir())
			opts := load(t, dir).Opts
			for setting, want := range layout.want {
				if got := strings.ReplaceAll(value.Repr(opts.Get(setting)), dir, "$DIR"); got != want {
					t.Errorf("%s = %s, want %s", setting, got, want)
				}
			}
		})
	}
}

func TestLoadNamesFileAndLine(t *testing.T) {
	for want, files := range map[string]tree{
		"master: line 2: the key 'timeout' is given twice": {"master": "timeout: 1\ntimeout: 2"},
		"a.conf: line 3: did not find expected key":        {"master.d/a.conf": "a:\n  b: 1\n c: 2"},
		"a.conf: line 1: expected settings":                {"master.d/a.conf": "timeout:5"},
		"a.conf: line 2: ret_port must be a whole number":  {"master": "ret_port: 1", "master.d/a.conf": "\nret_port: x"},
		"master: line 1: timeout must be a number":         {"master": "timeout: -1"},
		"master: line 1: cachedir must be text":            {"master": "cachedir:"},
		"master: line 1: external_auth must be a map":      {"master": "external_auth: [pam]"},
		"master: line 1: nodegroups holds an sdb://":       {"master": "nodegroups: {a: 'sdb://vault/a'}"},
		"master: line 1: rest_cherrypy holds an sdb://":    {"master": "rest_cherrypy: {ssl_key: 'sdb://vault/a'}"},
		"b: include leads back to":                         {"master": "include: a", "a": "include: b", "b": "include: a"},
	} {
		if _, err := config.Load(files.write(t, t.TempDir())); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := config.Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func parse(t *testing.T, text string) *config.Master {
	t.Helper()
	m, err := config.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestSDBElsewhereIsRefusedOnlyWhenNeeded(t *testing.T) {
	m := parse(t, "mysql.host: db\nmysql.pass: sdb://vault/db\nexternal_auth: {rest: {^url: 'sdb://vault/url'}}")
	if err := m.Unresolved("mysql.pass"); err == nil || !strings.Contains(err.Error(), "line 2: mysql.pass") {
		t.Errorf("mysql.pass gave %v", err)
	}
	if err := m.Unresolved("mysql.host"); err != nil {
		t.Error(err)
	}
}

func TestRequireClientNamesTheSetting(t *testing.T) {
	m := parse(t, "netapi_enable_clients: [local_async]")
	if err := m.RequireClient("local_async"); err != nil {
		t.Error(err)
	}
	err := m.RequireClient("local")
	if !errors.Is(err, api.ClientDisabled) || !strings.Contains(err.Error(), "netapi_enable_clients") {
		t.Errorf("local gave %v", err)
	}
}

func TestKeepJobs(t *testing.T) {
	const day = 24 * time.Hour
	releases := [3]release.Release{{Series: 3007, Patch: 17}, {Series: 3008, Patch: 7}, {}}
	for text, want := range map[string][3]time.Duration{
		"":               {day, day, day},
		"keep_jobs: 0.5": {30 * time.Minute, day, day},
		"keep_jobs: 48":  {2 * day, day, 2 * day},
		"keep_jobs: 0":   {0, day, 0},

		"{keep_jobs: 2, keep_jobs_seconds: 60}": {time.Minute, time.Minute, time.Minute},
	} {
		for i, r := range releases {
			if got := parse(t, text).WithRelease(r).KeepJobs; got != want[i] {
				t.Errorf("%q on %s keeps jobs for %v, want %v", text, r, got, want[i])
			}
		}
	}
}
