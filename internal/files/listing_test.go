package files_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

func TestARemotesPasswordStaysOutOfWarnings(t *testing.T) {
	f := newFixture(t,
		"file_roots: {base: []}\nfileserver_backend: [roots, gitfs]\ngitfs_base: abc123\ngitfs_remotes: "+
			"['https://me:hunter2@git.example.com/s.git']", nil)
	got := fmt.Sprint(f.list("base").Warnings)
	if !strings.Contains(got, "https://git.example.com/s.git") || strings.Contains(got, "hunter2") {
		t.Errorf("got %s", got)
	}
}

func TestMinionfs(t *testing.T) {
	f := newFixture(t, `
fileserver_backend: [minion]
file_recv: true
minionfs_env: pushed
minionfs_mountpoint: salt://from/
minionfs_blacklist: ['db\d']
file_ignore_glob: ['*.swp']`, filestest.Tree{
		"cache/minions/web1/files/etc/motd": {Text: "hello"}, "cache/minions/web1/files/top.sls": {Text: "top"},
		"cache/minions/web1/files/a.swp": {Text: "swap"}, "cache/minions/web1/files/link": {Link: "etc"},
		"cache/minions/web1/data.p": {Text: "pillar"}, "cache/minions/db1/files/dump": {Text: "dump"},
	})
	f.expect("fileserver.file_list", "pushed", []byte(`["from/web1/etc/motd", "from/web1/top.sls"]`))
	f.expect("fileserver.dir_list", "pushed", []byte(`["from/web1/etc"]`))
	f.expectServed("pushed", "from/web1/etc/motd", &filestest.Node{Text: "hello"})
	cases := []string{"from/web1/top.sls", "from/web1/a.swp", "from/db1/dump", "from/web1/../data.p", "web1/etc/motd"}
	for _, path := range cases {
		f.expectServed("pushed", path, nil)
	}
	f.expectETagsOfServed("pushed")
	f.write(filestest.Texts("cache/minions/web2/files/new", "new"))
	eventually(t, "the pushed file", func() bool { return f.etags("pushed")["from/web2/new"] == sum("new") })
}

func TestStateNames(t *testing.T) {
	f := newFixture(t, oneRoot, filestest.Texts("r/web.sls", "", "r/web/init.sls", "", "r/db/init.sls", "", "r/init.sls", "",
		"r/db.v2.sls", "", "r/db/v2.sls", "", "r/dir.sls/readme", ""))
	got, err := f.States(t.Context(), f.caller("admin"), "base")
	check(t, err)
	want := []api.SLS{
		{Name: "db", Path: "db/init.sls"}, {Name: "db.v2", Path: "db/v2.sls"}, {Name: "init", Path: "init.sls"},
		{Name: "web", Path: "web.sls"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
