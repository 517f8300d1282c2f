package faults_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/files/filestest"
)

// oddRemote is never fetched: the test writes the master's clone of it.
const oddRemote = "file:///odd.git"

const oddRoots = `
fileserver_backend: [roots, gitfs]
file_roots: {base: [$ROOT/srv/salt], loops: [$ROOT/loops], links: [$ROOT/links/0]}
gitfs_remotes: ['` + oddRemote + `']
`

// writeOddRoots makes two links that loop, and links that fan out to 160,000 directories without a loop.
func writeOddRoots(m *lab.Master) error {
	tree := filestest.Tree{
		"loops/one": {Link: "."}, "loops/two": {Link: "."}, "links/4/f": {Text: "f"}, "srv/salt/large": {},
	}
	for level := range 4 {
		for i := range 20 {
			tree[fmt.Sprintf("links/%d/%d", level, i)] = &filestest.Node{Link: m.Path(fmt.Sprint("links/", level+1))}
		}
	}
	if err := tree.Write(m.Root); err != nil {
		return err
	}
	return os.Truncate(m.Path("srv/salt/large"), memoryCap+mib)
}

// writeOddClone makes the branch wide, whose few trees hold a thousand million paths, and the branch deep, of 501
// levels.
func writeOddClone(t *testing.T, m *lab.Master) {
	dir := filepath.Join(m.ConfigDir, "var/cache/salt/master/gitfs", filestest.CloneFolder(oddRemote))
	lab.Run(t, m.Root, "git", "init", "-q", dir)
	const commit = "commit refs/remotes/origin/%s\ncommitter test <test@example.com> 1700000000 +0000\ndata 0\n" +
		"M 100644 inline %s\ndata 0\n"
	script := fmt.Sprintf(commit, "deep", strings.Repeat("d/", 501)+"f") + fmt.Sprintf(commit, "wide", "0/f")
	for level := range 9 {
		// A commit for each level has git share the trees instead of copying them.
		script += "commit refs/remotes/origin/wide\ncommitter test <test@example.com> 1700000000 +0000\ndata 0\n"
		for i := range 10 {
			script += fmt.Sprintf("C %d %d/%d\n", level, level+1, i)
		}
	}
	git := exec.CommandContext(t.Context(), "git", "fast-import", "--quiet")
	git.Dir, git.Stdin = dir, strings.NewReader(script)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git fast-import: %v: %s", err, out)
	}
}

func TestFilesPastALimitAreRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1, Simulator: true, MasterConfig: oddRoots, Prepare: writeOddRoots})
	writeOddClone(t, l.Master)
	admin := login(t, l.Gateway, "admin")
	lab.Eventually(t, "the branches", func() bool {
		return strings.Contains(string(admin.try("GET /api/v1/environments", "").Body), "wide")
	})
	lab.Check(t, l.Gateway.CapMemory(memoryCap))

	for _, c := range []struct {
		query  string
		status int
		says   string
	}{
		{"?path=" + strings.Repeat("a", 4097), 400, "longer than 4096 bytes"},
		{"/content?path=" + strings.Repeat("a", 4097), 400, "longer than 4096 bytes"},
		{"?saltenv=" + strings.Repeat("a", 4097), 400, "cannot be the name of an environment"},
		{"?saltenv=wide", 503, "more than 2000000 paths"},
		{"/content?saltenv=wide&path=0/f", 503, "more than 2000000 paths"},
		{"?saltenv=deep", 503, "more than 500 deep"},
	} {
		spent := admin.metric("process_cpu_seconds_total")
		a := admin.try("GET /api/v1/files"+c.query, "")
		if a.Status != c.status || !strings.Contains(string(a.Body), c.says) {
			t.Errorf("%.40s got %v, want %d and %q", c.query, a, c.status, c.says)
		}
		spent = admin.metric("process_cpu_seconds_total") - spent
		if spent > runaway {
			t.Errorf("%.40s: refusing it took %.0f seconds of CPU", c.query, spent)
		}
	}

	// A tree is listed as far as its limit, and the million entries behind links take seconds.
	for _, env := range sized([]string{"loops"}, []string{"loops", "links"}) {
		a := admin.try("GET /api/v1/files?saltenv="+env, "")
		if !a.ok() || !strings.Contains(string(a.Body), "links lead to too many entries") {
			t.Errorf("%s got %v, want a listing with a warning", env, a)
		}
	}

	response, err := admin.open(t.Context(), "GET /api/v1/files/content?path=large", nil, "Accept-Encoding: identity")
	lab.Check(t, err)
	defer response.Body.Close()
	if size, err := io.Copy(io.Discard, response.Body); err != nil || size != memoryCap+mib {
		t.Errorf("a file larger than the cap gave %d bytes and %v", size, err)
	}
}

func TestSyncRefusesWhatIsPastALimitUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]string{
		"endless":                 "does not have the listed ETag",
		strings.Repeat("a", 4097): "listing is refused",
		"../outside":              "listing is refused",
	} {
		dir := t.TempDir()
		out, err := syncEndlessFile(t, filepath.Join(dir, "copy"), path)
		if err == nil || !strings.Contains(out, want) {
			t.Errorf("%.20s gave %v and %.400q, want %q", path, err, out, want)
		}
		lab.Check(t, filepath.WalkDir(dir, func(left string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(left)) != ".saltgate-sync" {
				t.Errorf("%.20s left %s", path, left)
			}
			return err
		}))
	}
}

// syncEndlessFile runs a sync against a server that lists one small file, and never stops sending it.
func syncEndlessFile(t *testing.T, dir, path string) (output string, err error) {
	etag, pid := strings.Repeat("0", 64), make(chan int, 1)
	// By its first request the process has taken what it needs to start.
	capMemory := sync.OnceValue(func() error { return lab.CapMemory(<-pid, memoryCap) })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := capMemory(); err != nil {
			t.Error(err)
		}
		if strings.HasSuffix(r.URL.Path, "/content") {
			_, _ = io.Copy(w, spaces{})
			return
		}
		w.Header().Set("Content-Type", "application/json")
		list := api.FileList{
			ETag: &etag, Items: []api.File{{Path: path, Type: api.TypeFile, ETag: &etag, Size: new(int64(kib))}},
		}
		_ = json.NewEncoder(w).Encode(list)
	}))
	defer server.Close()
	cmd, err := lab.Saltgate(t.Context(), "files", "sync", dir, "--url", server.URL)
	lab.Check(t, err)
	var printed strings.Builder
	cmd.Env, cmd.Stderr = append(cmd.Env, "SALTGATE_TOKEN=any"), &printed
	lab.Check(t, cmd.Start())
	pid <- cmd.Process.Pid
	err = cmd.Wait()
	return printed.String(), err
}
