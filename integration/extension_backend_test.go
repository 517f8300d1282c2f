//go:build salt

package integration_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/integration/lab"
)

// extMemoryBackend has no local copies, serves in small chunks, and fails on one file.
const extMemoryBackend = `
FILES = {"mem/%03d" % i: str(i) * 5000 for i in range(100)}
def envs(): return ["base"]
def file_list(load): return [*FILES, "mem/broken"] if load["saltenv"] == "base" else []
def find_file(path, saltenv="base", **kwargs):
    if path == "mem/broken": raise RuntimeError("broken")
    return {"path": path, "rel": path} if path in FILES else {"path": "", "rel": ""}
def serve_file(load, fnd): return {"data": FILES[fnd["path"]][load["loc"]:][:4000], "dest": fnd["rel"]}
`

func TestExtensionDescribesAnyBackendInPages(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions:      1,
		MasterConfig: extLoaded + "fileserver_backend: [roots, memory, saltgate]\nmax_event_size: 16000",
		MinionConfig: extLoaded,
		Files: map[string]string{
			"ext/_fileserver/memory.py": extMemoryBackend,
			"srv/salt/mem/001":          "from roots",
			"secret":                    "no",
		},
		Prepare: func(m *lab.Master) error {
			// With no time for an answer, a minion gets one entry for each request.
			path := "ext/_fileserver/saltgate.py"
			if err := extInstall(m); err != nil {
				return err
			}
			source, err := os.ReadFile(m.Path(path))
			if err != nil {
				return err
			}
			return m.WriteFile(path, string(source)+"ANSWER_SECONDS = 0\n")
		},
	})
	m := l.Master

	first := extRun[extManifest](t, m, "saltgate.manifest")
	if first.Next == nil || first.Unchanged {
		t.Errorf("the first page is the last: %+v", first)
	}
	again := extRun[extManifest](t, m, "saltgate.manifest", "have="+first.Revision)
	if !again.Unchanged || len(again.Entries) > 0 || again.Next != nil {
		t.Errorf("an unchanged tree gave %+v", again)
	}
	rows := extFromRunner(t, m, "base")
	content := []byte(strings.Repeat("42", 5000))
	want := extRow{Size: 10000, ETag: fmt.Sprintf("%x", sha256.Sum256(content))}
	if rows["f mem/042"] != want || rows["f mem/001"].Size != 10 ||
		rows["f mem/broken"].ETag != "" || rows["d mem"].Size != 101 {
		t.Errorf("got %v", rows)
	}
	delete(rows, "d ")
	if diff := cmp.Diff(rows, extFromMinion(t, m)); diff != "" {
		t.Errorf("(-runner +minion):\n%s", diff)
	}

	c := l.Login(t, "admin")
	if got := c.Do(http.MethodGet, "/api/v1/files/content?path=mem/042", ""); !bytes.Equal(got.Body, content) {
		t.Errorf("the gateway served %d, %.200q", got.Status, got.Body)
	}
	type chunk struct{ Content []byte }
	recipient := "x25519:09" + strings.Repeat("00", 31)
	got := extRun[chunk](t, m, "saltgate.read", "mem/001", recipient)
	if got.Content == nil || bytes.Contains(got.Content, []byte("roots")) {
		t.Errorf("the content is missing or not sealed: %q", got.Content)
	}
	for _, path := range []string{"../../secret", m.Path("secret"), "mem"} {
		if got := extRun[chunk](t, m, "saltgate.read", path, recipient); got.Content != nil {
			t.Errorf("%s is served", path)
		}
	}
	out, _ := m.SaltRun(t.Context(), "saltgate.manifest", "version=2")
	if !bytes.Contains(out, []byte("answers version 1")) {
		t.Errorf("another version gave %s", out)
	}
}
