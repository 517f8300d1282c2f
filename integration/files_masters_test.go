//go:build salt

package integration_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
	"github.com/saltgate/saltgate/openapi/client"
)

// otherBackend is a file server module that saltgate knows nothing of, as it knows nothing of hgfs or s3fs.
const otherBackend = `
import pathlib
ROOT = pathlib.Path("$ROOT/other")

def envs():
    return ["base"]

def file_list(load):
    return [str(p.relative_to(ROOT)) for p in ROOT.rglob("*") if p.is_file() and load["saltenv"] == "base"]

def dir_list(load):
    return [str(p.relative_to(ROOT)) for p in ROOT.rglob("*") if p.is_dir() and load["saltenv"] == "base"]

def find_file(path, saltenv="base", **kwargs):
    found = saltenv == "base" and (ROOT / path).is_file()
    return {"path": str(ROOT / path) if found else "", "rel": path}

def serve_file(load, fnd):
    return {"data": pathlib.Path(fnd["path"]).read_bytes()[load["loc"]:][:1 << 20], "dest": fnd["rel"]}
`

func fileETags(t *testing.T, c *lab.Client) map[string]*string {
	list := listFiles(t, c, client.ListFilesParams{Recursive: new(true)})
	etags := map[string]*string{"": list.Etag}
	for _, item := range list.Items {
		etags[item.Path+" "+string(item.Type)] = item.Etag
	}
	return etags
}

func TestTwoMastersGiveTheSameETags(t *testing.T) {
	t.Parallel()
	const secret = "a password in a file"
	texts := []string{
		"top.sls", "top", "web-old", "old", "web/init.sls", secret,
		"web/files/é", "", "web/large", strings.Repeat("0123456789", 130_000),
	}
	content := filestest.Texts(texts...)
	content["gone"] = &filestest.Node{Link: "nowhere"}
	inGit := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, SaltAPI: true,
		MasterConfig: "hash_type: sha512\nfileserver_backend: [gitfs]\ngitfs_remotes: ['file://$ROOT/git']\n" +
			"module_dirs: [$ROOT/ext]",
		Prepare: func(m *lab.Master) error {
			return filestest.Repository(t.Context(), m.Path("git"), map[string]filestest.Tree{"master": content})
		},
	})
	_, err := inGit.SaltRun(t.Context(), "fileserver.update")
	lab.Check(t, err)
	want := fileETags(t, inGit.Login(t, "admin"))
	if len(want) != 9 || want[""] == nil {
		t.Fatalf("got %d entries", len(want))
	}

	// throughSalt checks a gateway that has to ask the master about web/init.sls, before and after the extension is
	// there.
	throughSalt := func(t *testing.T, m *lab.Master, gateway *lab.Gateway, backend string) {
		c := gateway.Login(t, "admin")
		list := listFiles(t, c, client.ListFilesParams{Recursive: new(true)})
		if len(list.Items) != 8 || len(list.Warnings) != 1 ||
			!cmp.Equal(list.Items[6], client.File{Path: "web/init.sls", Type: "file", Backend: &backend}) {
			t.Errorf("without the extension got %+v", list)
		}
		got := c.Do(http.MethodGet, "/api/v1/files/content?path=web/init.sls", "")
		if got.Status != http.StatusNotImplemented {
			t.Errorf("without the extension the content gave %d %s", got.Status, got.Body)
		}

		_, err := extension.Install(m.Path("ext"), false)
		lab.Check(t, err)
		lab.Eventually(t, "ETags", func() bool { return listFiles(t, c, client.ListFilesParams{}).Etag != nil })
		if diff := cmp.Diff(want, fileETags(t, c)); diff != "" {
			t.Error(diff)
		}
		s := newSyncer(t, gateway)
		s.run(t, true, "5 fetched")
		s.expect(t, texts...)

		const readCache = `import pathlib, sys; sys.stdout.buffer.write(b"".join(p.read_bytes() ` +
			`for p in pathlib.Path(sys.argv[1]).rglob("*.p")))`
		cache, err := m.Python(t.Context(), readCache, m.Path("master/var/cache/salt/master/jobs"))
		lab.Check(t, err)
		if !strings.Contains(string(cache), "saltgate.read") ||
			strings.Contains(string(cache), base64.StdEncoding.EncodeToString([]byte(secret))) {
			t.Error("the job cache lacks the reads, or holds the content of a file")
		}
	}

	t.Run("over the proxy link", func(t *testing.T) {
		proxy, err := inGit.StartGateway(t.Context(), lab.GatewayOptions{Proxy: true})
		lab.Check(t, err)
		defer proxy.Close()
		throughSalt(t, inGit.Master, proxy, "gitfs")
	})
	t.Run("on roots and another backend", func(t *testing.T) {
		onDisk := lab.Start(t, lab.Options{
			Minions:      lab.NoMinions,
			MasterConfig: "hash_type: md5\nfileserver_backend: [roots, other]\nmodule_dirs: [$ROOT/ext]",
			Files:        map[string]string{"ext/_fileserver/other.py": otherBackend, "other/top.sls": "shadowed"},
			Prepare: func(m *lab.Master) error {
				if err := filestest.Texts(texts[:4]...).Write(m.Path("srv/salt")); err != nil {
					return err
				}
				if err := filestest.Texts(texts[4:]...).Write(m.Path("other")); err != nil {
					return err
				}
				if err := os.Symlink("nowhere", m.Path("srv/salt/gone")); err != nil {
					return err
				}
				return os.Chtimes(m.Path("srv/salt/top.sls"), time.Unix(1, 0), time.Unix(1, 0))
			},
		})
		throughSalt(t, onDisk.Master, onDisk.Gateway, "other")
	})
}
