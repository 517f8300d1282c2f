package manual_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// sharedDemo is the demo that readers get, without the jobs that it runs at random.
var sharedDemo = sync.OnceValues(func() (*lab.Gateway, error) { return lab.StartDemo(context.Background(), "--still") })

func demo(t *testing.T) *lab.Gateway {
	t.Helper()
	g, err := sharedDemo()
	lab.Check(t, err)
	return g
}

// The pages share the demo, so they take turns.
func TestExamples(t *testing.T) {
	for _, p := range readPages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) { follow(t, p, false) })
	}
}

var markers = []string{"not run", "needs Salt", "before", "output", "file", "read by", "quoted from"}

// follow takes a page's blocks in order, as a reader does.
func follow(t *testing.T, p page, onSalt bool) {
	var term *terminal
	if slices.ContainsFunc(p.blocks, func(b block) bool { return b.runs(onSalt) }) {
		term = openTerminal(t, demo(t), onSalt)
		logIn(t, term, p)
	}
	for i, b := range p.blocks {
		t.Run(filepath.Base(b.place), func(t *testing.T) {
			checkMarkers(t, b, p.blocks[:i])
			if b.isShell() && !b.runs(onSalt) {
				checkCommands(t, b)
			}
			if b.has("quoted from") {
				checkQuotation(t, b)
			}
			if b.has("read by") && (onSalt || !b.has("needs Salt")) {
				feed(t, b)
			}
			if b.runs(onSalt) {
				runBlock(t, term, b, p.blocks[i+1:])
			}
		})
	}
}

// runs reports whether the block is typed into the terminal, or saved for it.
func (b block) runs(onSalt bool) bool {
	return (b.isShell() || b.has("file")) && !b.has("not run") && (onSalt || !b.has("needs Salt"))
}

func checkMarkers(t *testing.T, b block, earlier []block) {
	t.Helper()
	for name := range b.markers {
		if !slices.Contains(markers, name) {
			t.Errorf("%s: the marker %q is none of %q", b.place, name, markers)
		}
	}
	if b.has("output") {
		if len(earlier) == 0 || earlier[len(earlier)-1].language != "sh" || earlier[len(earlier)-1].has("not run") {
			t.Errorf("%s: this output follows no sh block that is run", b.place)
		}
	} else if b.markers["not run"] == "" && !b.runs(true) && !b.has("read by") && !b.has("quoted from") {
		t.Errorf("%s: this block is neither tested nor marked with a reason; see docs/testing.md", b.place)
	}
}

// logIn sets $TOKEN with the manual's own command, if the page has sent its reader there.
func logIn(t *testing.T, term *terminal, p page) {
	t.Helper()
	if slices.Contains(p.links, "api.md#logging-in") {
		first := parsePage("docs/api.md", readFile(t, "docs/api.md")).blocks[0]
		term.run(t, steps(t, first.language, first.text)[0])
	}
}

func runBlock(t *testing.T, term *terminal, b block, later []block) {
	t.Helper()
	all := steps(t, "sh", b.markers["before"])
	if b.has("file") {
		lab.Check(t, os.WriteFile(term.master.Path("block"), []byte(b.text), 0o600))
		all = append(all, step{command: `install -D -m 644 "$TMPDIR/block" ` + b.markers["file"]})
	} else {
		all = append(all, steps(t, b.language, b.text)...)
	}
	if len(later) > 0 && later[0].has("output") {
		all[len(all)-1].output, all[len(all)-1].shown = later[0].text, true
	}
	for _, s := range all {
		term.run(t, s)
	}
}

// checkQuotation finds the block in a source file that other tests compile and run.
func checkQuotation(t *testing.T, b block) {
	t.Helper()
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if path := b.markers["quoted from"]; !strings.Contains(words(readFile(t, path)), words(b.text)) {
		t.Errorf("%s: %s does not have this code", b.place, path)
	}
}
