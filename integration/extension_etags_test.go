//go:build salt

package integration_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/internal/salt/release"
)

// extLoaded makes a master and its minions load the extension from outside the
// file roots, where it would be part of every listing.
const extLoaded = "module_dirs: [$ROOT/ext]\n"

func extInstall(m *lab.Master) error {
	_, err := extension.Install(m.Path("ext"), false)
	return err
}

// extRow is what a listing says of an entry. Listings are keyed "f PATH" and "d PATH".
type extRow struct {
	Size, Time int64
	ETag       string
}

func extFromGateway(t *testing.T, c *lab.Client, saltenv string) map[string]extRow {
	t.Helper()
	rows := map[string]extRow{}
	for query := (url.Values{"saltenv": {saltenv}, "recursive": {"true"}}); ; {
		response := c.Do(http.MethodGet, "/api/v1/files?"+query.Encode(), "")
		var page api.FileList
		if response.Status != http.StatusOK || json.Unmarshal(response.Body, &page) != nil {
			t.Fatalf("listing %s: %s", saltenv, response.Body)
		}
		rows["d "] = extRow{ETag: orZero(page.ETag)}
		for _, file := range page.Items {
			row := extRow{Size: orZero(file.Size), ETag: orZero(file.ETag)}
			if file.Time != nil {
				row.Time = file.Time.Unix()
			}
			rows[string(file.Type[:1])+" "+file.Path] = row
		}
		if page.NextCursor == nil {
			return rows
		}
		query.Set("cursor", *page.NextCursor)
	}
}

type extManifest struct {
	Revision, ETag string
	Unchanged      bool
	Next           *int
	Entries        []json.RawMessage
}

func extRun[T any](t *testing.T, m *lab.Master, args ...string) (answer T) {
	t.Helper()
	out, err := m.SaltRun(t.Context(), args...)
	if err != nil || json.Unmarshal(out, &answer) != nil {
		t.Fatalf("salt-run %v: %v\n%s", args, err, out)
	}
	return answer
}

func extFromRunner(t *testing.T, m *lab.Master, saltenv string) map[string]extRow {
	t.Helper()
	rows := map[string]extRow{}
	for offset := new(0); offset != nil; {
		page := extRun[extManifest](t, m, "saltgate.manifest", "saltenv="+saltenv, fmt.Sprint("offset=", *offset))
		rows["d "] = extRow{ETag: page.ETag}
		for _, entry := range page.Entries {
			var path, kind string
			var row extRow
			lab.Check(t, json.Unmarshal(entry, &[]any{&path, &kind, &row.Size, &row.Time, &row.ETag}))
			rows[kind+" "+path] = row
		}
		offset = page.Next
	}
	return rows
}

func extFromMinion(t *testing.T, m *lab.Master) map[string]extRow {
	t.Helper()
	out, err := m.Salt(t.Context(), "--timeout=120", "web1", "cp.list_master", "detail=True")
	lab.Check(t, err)
	var answer struct{ Web1 map[string]extDetail }
	lab.Check(t, json.Unmarshal(out, &answer))
	rows := map[string]extRow{}
	for path, detail := range answer.Web1 {
		rows[detail.Type+" "+path] = extRow{orZero(detail.Size), orZero(detail.Time), orZero(detail.ETag)}
	}
	return rows
}

func extCommit(t *testing.T, dir string, clock int64) (err error) {
	for _, command := range []string{"init -q -b master", "add -A", "commit -q -m change"} {
		if err == nil {
			_, err = filestest.Git(t.Context(), dir, clock, strings.Fields(command)...)
		}
	}
	return err
}

func TestExtensionAndGatewayGiveTheSameETagsOnTwoMasters(t *testing.T) {
	t.Parallel()
	tree := map[string]string{
		"top.sls": "base: {}\n", "web/init.sls": "a: b\r\n",
		"web/files/ä ?.conf": "\x00\xff", "web/files/empty": "", "web-old/x": "x",
	}
	onDisk, mixed := map[string]string{}, map[string]string{}
	for path, content := range tree {
		onDisk["srv/salt/"+path] = content
		if inGit, ok := strings.CutPrefix(path, "web/"); ok {
			mixed["repo/srv/states/"+inGit] = content
		} else {
			mixed["srv/salt/"+path] = content
		}
	}
	mixed["srv/salt/web/init.sls"], mixed["repo/srv/states/init.sls"] = "shadowed", "older"

	const mounted = "gitfs_remotes: [{'file://$ROOT/repo': [{root: srv/states}, {mountpoint: 'salt://web'}]}]"
	commitTwice := func(m *lab.Master) error {
		if err := extInstall(m); err != nil {
			return err
		}
		if err := extCommit(t, m.Path("repo"), 1.5e9); err != nil {
			return err
		}
		if err := m.WriteFile("repo/srv/states/init.sls", tree["web/init.sls"]); err != nil {
			return err
		}
		return extCommit(t, m.Path("repo"), 1.6e9)
	}
	var etags []map[string]string
	for name, opts := range map[string]lab.Options{
		"roots": {
			Files: onDisk, MasterConfig: "fileserver_backend: [roots, saltgate]\nhash_type: sha256",
			Prepare: func(m *lab.Master) error {
				if err := extInstall(m); err != nil {
					return err
				}
				return os.Chtimes(m.Path("srv/salt/web/init.sls"), time.Time{}, time.Unix(1e9, 0))
			},
		},
		"gitfs over roots": {
			Files: mixed, Prepare: commitTwice,
			MasterConfig: "fileserver_backend: [saltgate, gitfs, roots]\nhash_type: md5\n" + mounted,
		},
		"gitcli over roots": {
			Files: mixed, Prepare: commitTwice, Release: release.Newest.String(),
			MasterConfig: "fileserver_backend: [saltgate, gitfs, roots]\ngitfs_provider: gitcli\n" + mounted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			opts.Minions, opts.MasterConfig, opts.MinionConfig = 1, extLoaded+opts.MasterConfig, extLoaded
			etags = append(etags, extAgreedETags(t, lab.Start(t, opts), tree))
		})
	}
	for _, other := range etags {
		if diff := cmp.Diff(etags[0], other); diff != "" {
			t.Errorf("the masters differ:\n%s", diff)
		}
	}
}

// extAgreedETags returns a master's ETags, once all three ways to them agree.
func extAgreedETags(t *testing.T, l *lab.Lab, tree map[string]string) map[string]string {
	c := l.Login(t, "admin")
	var fromGateway map[string]extRow
	lab.Eventually(t, "the master to fetch", func() bool {
		fromGateway = extFromGateway(t, c, "base")
		return fromGateway["f web/files/empty"].ETag != ""
	})
	extRun[any](t, l.Master, "fileserver.clear_file_list_cache")
	etags := map[string]string{}
	for key, row := range fromGateway {
		etags[key] = row.ETag
	}
	for path, content := range tree {
		if want := fmt.Sprintf("%x", sha256.Sum256([]byte(content))); etags["f "+path] != want {
			t.Errorf("%s has the ETag %q, want %s", path, etags["f "+path], want)
		}
	}
	if diff := cmp.Diff(fromGateway, extFromRunner(t, l.Master, "base")); diff != "" {
		t.Errorf("(-gateway +runner):\n%s", diff)
	}
	delete(fromGateway, "d ")
	if diff := cmp.Diff(fromGateway, extFromMinion(t, l.Master)); diff != "" {
		t.Errorf("(-gateway +minion):\n%s", diff)
	}
	return etags
}
