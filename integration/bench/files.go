package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

var _ = register(suite{Name: "Files", Lab: &lab.Options{Minions: lab.NoMinions, MasterConfig: filesConfig}, Run: benchFiles})

// With the default max_event_size, salt-api gives VALUE_TRIMMED for 100,000 names. The master's own periodic scan
// of the roots would take its turn at the CPU at random.
const filesConfig = `
file_roots: {base: [$ROOT/srv/salt], __env__: [$ROOT/trees/__env__]}
max_event_size: 67108864
roots_update_interval: 86400`

// fileTree is an environment of this many files: 20 in a directory, and 50 directories in one above them.
type fileTree int

func (n fileTree) env() string { return fmt.Sprint("files", int(n)) }

func treePath(i int) string { return fmt.Sprintf("formula%d/part%d/state%d.sls", i/1000, i/20%50, i) }

func treeContent(i int) string {
	return strings.Repeat(fmt.Sprintf("package%d: pkg.installed\n", i), 10)
}

func (n fileTree) write(b *bench, i int, content string) error {
	return b.WriteFile("trees/"+n.env()+"/"+treePath(i), content)
}

func etagOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func benchFiles(ctx context.Context, b *bench) error {
	for _, n := range []fileTree{100, 5_000, 100_000} {
		for i := range int(n) {
			if err := n.write(b, i, treeContent(i)); err != nil {
				return err
			}
		}
		steps := []func(context.Context, *bench) error{n.firstListing, n.listings, n.sync, n.changes}
		if n == 100 {
			steps = steps[1:2]
		}
		for _, step := range steps {
			if err := step(ctx, b); err != nil {
				return fmt.Errorf("%d files: %w", n, err)
			}
		}
	}
	return nil
}

func (n fileTree) listing(b *bench) side {
	return b.V1.get("/files?recursive=true&saltenv="+n.env(), decoded(func(list api.FileList) bool {
		etags := map[string]string{}
		for _, item := range list.Items {
			if item.Type == api.TypeFile && item.ETag != nil {
				etags[item.Path] = *item.ETag
			}
		}
		for i := range int(n) {
			if etags[treePath(i)] != etagOf(treeContent(i)) {
				return false
			}
		}
		return len(etags) == int(n)
	}))
}

func (n fileTree) names(e *endpoint) side {
	low := fmt.Sprintf(`{"client": "runner", "fun": "fileserver.file_list", "saltenv": %q}`, n.env())
	return e.post("/", low, decoded(func(answer struct{ Return [1][]string }) bool {
		return len(answer.Return[0]) == int(n) && slices.Contains(answer.Return[0], treePath(int(n)-1))
	}))
}

// firstListing times the one listing that reads every file, and the first after a restart, which reads none.
func (n fileTree) firstListing(ctx context.Context, b *bench) error {
	ours := &caller{side: n.listing(b)}
	cold, err := ours.call(ctx)
	if err = errors.Join(err, b.Gateway.Restart(ctx)); err != nil {
		return err
	}
	restarted, err := ours.call(ctx)
	b.note("%d files: the first listing takes %s, and the first after a restart %s.", n, cold.Round(time.Millisecond), restarted.Round(time.Millisecond))
	return errors.Join(err, ours.check())
}

func (n fileTree) listings(ctx context.Context, b *bench) error {
	// Sixteen runners at once over the largest tree would measure the machine's memory.
	serial := n > 5_000
	return errors.Join(
		b.compare(ctx, comparison{
			Name: fmt.Sprintf("`GET /api/v1/files` with ETags beside names alone, %d files", n),
			Ours: n.listing(b), Peer: n.names(b.SaltAPI), Aim: faster(20), Serial: serial,
		}),
		b.compare(ctx, comparison{
			Name: fmt.Sprintf("runner `fileserver.file_list`, %d files", n),
			Ours: n.names(b.Dialect), Peer: n.names(b.SaltAPI), Aim: faster(20), Serial: true,
		}))
}

// changes times how long a rewrite of the same size takes to show in a directory's listing, and in the whole.
func (n fileTree) changes(ctx context.Context, b *bench) error {
	for _, view := range [][2]string{{"its directory's listing", "path=formula0/part0"}, {"the full listing", "recursive=true"}} {
		var took []time.Duration
		for round := range 5 {
			content := fmt.Sprintf("%-*s", len(treeContent(0)), fmt.Sprint(view[0], round))
			start := time.Now()
			if err := n.write(b, 0, content); err != nil {
				return err
			}
			for answer, err := []byte(nil), error(nil); !bytes.Contains(answer, []byte(etagOf(content))); {
				if answer, err = b.V1.do(ctx, http.MethodGet, "/files?saltenv="+n.env()+"&"+view[1], ""); err != nil || time.Since(start) > time.Minute {
					return errors.Join(errors.New("a change never showed"), err)
				}
			}
			took = append(took, time.Since(start))
		}
		b.note("%d files: a change shows in %s after %s at worst of %d (aim: 1s).", n, view[0], slices.Max(took).Round(time.Millisecond), len(took))
	}
	return nil
}

// sync times saltgate files sync into an empty folder, and again with nothing to do, when a proxy counts its requests.
func (n fileTree) sync(ctx context.Context, b *bench) error {
	gateway, err := url.Parse(b.Gateway.URL)
	if err != nil {
		return err
	}
	var requests atomic.Int64
	counter := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		requests.Add(1)
		r.SetURL(gateway)
	}})
	defer counter.Close()
	dir := b.Path("mirror")
	run := func(server, want string) (time.Duration, error) {
		cmd, err := lab.Saltgate(ctx, "files", "sync", dir, "--url", server, "--saltenv", n.env())
		if err != nil {
			return 0, err
		}
		cmd.Env = append(cmd.Env, "SALTGATE_TOKEN="+strings.TrimPrefix(b.V1.Header.Get("Authorization"), "Bearer "))
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte(want)) {
			return 0, errors.Join(fmt.Errorf("the sync printed %.300q", out), err)
		}
		return time.Since(start).Round(time.Millisecond), nil
	}
	full, fullErr := run(b.Gateway.URL, fmt.Sprintf("%d fetched", n))
	idle, idleErr := run(counter.URL, fmt.Sprintf("%d unchanged", n))
	b.note("%d files: `saltgate files sync` takes %s at first. With nothing to do it takes %s and %d request (aim: 1).", n, full, idle, requests.Load())
	return errors.Join(fullErr, idleErr, os.RemoveAll(dir))
}
