package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// fileTree is an environment of this many files: 20 in a directory, and 50 directories in one above them.
type fileTree int

func (n fileTree) env() string { return fmt.Sprint("files", int(n)) }

func treePath(i int) string { return fmt.Sprintf("formula%d/part%d/state%d.sls", i/1000, i/20%50, i) }

func treeContent(i int) string {
	var text strings.Builder
	for n := range 10 {
		fmt.Fprintf(&text, "package%d-%d: pkg.installed\n", i, n)
	}
	return text.String()
}

func (n fileTree) write(m *lab.Master, i int, content string) error {
	return m.WriteFile("trees/"+n.env()+"/"+treePath(i), content)
}

func etagOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (n fileTree) fill(m *lab.Master) (err error) {
	for i := 0; i < int(n) && err == nil; i++ {
		err = n.write(m, i, treeContent(i))
	}
	return err
}

func (s *site) fileCases(context.Context) ([]comparison, error) {
	env := "?saltenv=" + s.files.env()
	file, isFile := "/files/content"+env+"&path="+treePath(1), contains(treeContent(1))
	return []comparison{
		beside("`GET /files` with ETags, beside names alone",
			s.files.listing(s.bench), s.files.names(s.SaltAPI), faster(20)),
		alone("`GET /files`: one directory",
			s.V1.get("/files"+env+"&path=formula0/part0", counts(`"type":"file"`, 20))),
		alone("`HEAD /files`", s.V1.repeat(http.MethodHead, "/files"+env, "", isEmpty)),
		alone("`GET /files/content`", s.V1.get(file, isFile)),
		alone("`HEAD /files/content`", s.V1.repeat(http.MethodHead, file, "", isEmpty)),
		alone("`GET /files/sls`", s.V1.get("/files/sls"+env, contains("formula0.part0.state1"))),
		alone("`GET /environments`", s.V1.get("/environments", contains(`"base"`))),
	}, nil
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

// changes times how long a rewrite of the same size takes to show in a directory's listing, and in the whole.
func (n fileTree) changes(ctx context.Context, b *bench) error {
	if !b.wants("a change") {
		return nil
	}
	views := [][2]string{{"its directory's listing", "path=formula0/part0"}, {"the full listing", "recursive=true"}}
	for _, view := range views {
		var took []time.Duration
		for round := range 5 {
			content := fmt.Sprintf("%-*s", len(treeContent(0)), fmt.Sprint(view[0], round))
			start := time.Now()
			if err := n.write(b.Master, 0, content); err != nil {
				return err
			}
			for answer, err := []byte(nil), error(nil); !bytes.Contains(answer, []byte(etagOf(content))); {
				answer, err = b.V1.do(ctx, http.MethodGet, "/files?saltenv="+n.env()+"&"+view[1], "")
				if err != nil || time.Since(start) > time.Minute {
					return errors.Join(errors.New("a change never showed"), err)
				}
			}
			took = append(took, time.Since(start))
		}
		b.note("%d files: a change shows in %s after %s at worst of %d (aim: 1s).",
			n, view[0], slices.Max(took).Round(time.Millisecond), len(took))
	}
	return nil
}
