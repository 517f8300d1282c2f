//go:build salt

package integration_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/top/toptest"
	"github.com/saltgate/saltgate/normalize/value"
)

var topCases = flag.Int("top-cases", 100, "how many generated top files to hold against Salt")

// topWriter makes top files, mostly sound ones, for the minion db1.
type topWriter struct {
	*rand.Rand
	names int
}

func (w *topWriter) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *topWriter) rarely(usual string, odd ...string) string {
	if w.IntN(25) == 0 {
		return w.oneOf(odd...)
	}
	return usual
}

func (w *topWriter) target() (tgt, match string) {
	tgt, match, _ = strings.Cut(w.rarely(w.oneOf(
		"'*'", "db*", "web*", "db1 glob", "'db[0-9]' pcre", "'db1,x' list",
		"'os:Rocky' grain", "'os:R.*' grain_pcre", "'tier:gold' pillar",
		"'G@os:Rocky'", "'N@dbs'", "dbs nodegroup", "nowhere nodegroup",
		"'I@tier:g*'", "'10.0.0.0/8' ipcidr", "'os:Rocky'",
		"'M@db1'", "'not T@ssh'"),
		"'db[' pcre", "'E@('", "1001", "1001 pcre", "1001 list", "1001 grain", "1001 nodegroup", "1001 ipcidr",
		"yes glob", "~", "'os:(' grain_pcre",
		"db1 managing_minion", "db1 Glob", "db1 compound_pillar_exact", "''"), " ")
	return tgt, match
}

func (w *topWriter) entries(depth int) string {
	var entries []string
	seen := map[string]bool{}
	for range 1 + w.IntN(3) {
		tgt, match := w.target()
		if !seen[tgt] {
			seen[tgt] = true
			entries = append(entries, tgt+": "+w.list(match, depth))
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (w *topWriter) list(match string, depth int) string {
	items := []string{w.oneOf("a", "b", "c")}
	if match != "" {
		items = append(items, "{match: "+match+"}")
	}
	for range w.IntN(3) {
		usual := w.oneOf("d", "e", "a", "{dev: lent}", "{order: 2}", "{order: -1}", "{tgt_type: grain}",
			"{ignore_missing: true}")
		item := w.rarely(usual,
			"{order: 0}", "{order: x}", "{order: 1.5}", "{order: ~}", "''", "7", "~", "[x]", "{}", "my_subfilter",
			"{base: x, match: glob}", "{match: glob, qa: y}", "{subfilter: {db1: [s]}}")
		if depth == 0 && w.IntN(8) == 0 {
			item = "{match: compound, subfilter: " + w.entries(1) + "}"
		}
		items = append(items, item)
	}
	w.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	list := w.rarely("["+strings.Join(items, ", ")+"]", "core", "~", "{a: b}", "[]")
	if w.names > 0 && w.IntN(6) == 0 && depth == 0 {
		return fmt.Sprintf("*n%d", 1+w.IntN(w.names))
	} else if depth == 0 {
		w.names++
		return fmt.Sprintf("&n%d %s", w.names, list)
	}
	return list
}

func (w *topWriter) file(includes bool) string {
	var text strings.Builder
	w.names = 0
	if includes && w.IntN(3) == 0 {
		included := w.rarely(w.oneOf("[more]", "['m*', absent]", "[more, sub]", "[sub, more, sub]"), "~", "more", "[7]")
		text.WriteString("include: " + included + "\n")
	}
	for _, i := range w.Perm(3)[:w.IntN(4)] {
		env := []string{"base", "dev", "qa"}[i]
		if w.IntN(50) == 0 {
			text.WriteString(env + ": " + w.oneOf("~", "[]", "{}", "[a]", "text") + "\n")
		} else {
			text.WriteString(env + ": " + w.entries(0) + "\n")
		}
	}
	return text.String()
}

func (w *topWriter) testCase(minion target.Minion) *value.Map {
	pillar, files := w.IntN(4) == 0, value.NewMap()
	opts := value.NewMap("id", minion.ID, "grains", minion.Grains, "nodegroups", value.NewMap("dbs", "db* or x"))
	for i, env := range []string{"base", "qa", "dev"} {
		own := value.NewMap("more.sls", w.file(true), "sub/init.sls", w.file(false))
		// Salt reads the pillar tops of several environments in no fixed order.
		if i == 0 || !pillar && w.IntN(2) == 0 {
			own.Set("top.sls", w.file(true))
		}
		files.Set(env, own)
	}
	if !pillar {
		opts.Set("top_file_merging_strategy", w.oneOf("merge", "merge", "same", "merge_all", "unknown"))
		for _, extra := range []*value.Map{
			value.NewMap("env_order", []any{"dev", "base", "absent"}), value.NewMap("saltenv", "dev"),
			value.NewMap("state_top_saltenv", "qa"), value.NewMap("default_top", "qa"),
		} {
			if w.IntN(8) == 0 {
				entry := extra.Entries()[0]
				opts.Set(entry.Key, entry.Value)
			}
		}
	}
	return value.NewMap("pillar", pillar, "opts", opts, "files", files)
}

func askSaltOfTops(t *testing.T, cases []*value.Map) (answers []*value.Map) {
	t.Helper()
	var input []byte
	for _, c := range cases {
		input = append(value.AppendJSON(input, c), '\n')
	}
	python := lab.SaltPython(t.Context(), "testdata/read_tops.py")
	python.Stdin = bytes.NewReader(input)
	output, err := python.Output()
	lab.Check(t, err)
	for line := range bytes.Lines(output) {
		answer, err := value.ParseJSON(line)
		lab.Check(t, err)
		answers = append(answers, answer.(*value.Map))
	}
	return answers
}

// Salt renders each recorded template for each minion, as it does for the gateway, and we read the text.
func TestRecordedJinjaTopsAgreeWithSalt(t *testing.T) {
	minions, _ := targettest.Fleet()
	for _, c := range toptest.Cases() {
		if c.Get("jinja") != true {
			continue
		}
		var cases []*value.Map
		for _, minion := range minions {
			opts := value.NewMap("id", minion.ID, "grains", minion.Grains, "pillar", minion.Pillar)
			renderOnly := value.NewMap("only_render", true, "pillar", false, "files", c.Get("files"), "opts", opts)
			cases = append(cases, renderOnly)
		}
		for i, got := range askSaltOfTops(t, cases) {
			if !got.Has("error") {
				var err error
				got, err = toptest.Outcome(value.NewMap("base", got), top.Settings{}, minions[i])
				lab.Check(t, err)
			}
			if want := c.Map("result").Map(minions[i].ID); value.Repr(got) != value.Repr(want) {
				t.Errorf("%s on %s: got %s, want %s", c.Text("id"), minions[i].ID, value.Repr(got), value.Repr(want))
			}
		}
	}
}

func TestGeneratedTopFilesAgreeWithSalt(t *testing.T) {
	minion := target.Minion{
		ID: "db1", Grains: value.NewMap("os", "Rocky", "ipv4", []any{"10.1.2.3"}), Pillar: value.NewMap("tier", "gold"),
	}
	writer := &topWriter{Rand: rand.New(rand.NewPCG(6, 27))}
	var cases []*value.Map
	for range *topCases {
		cases = append(cases, writer.testCase(minion))
	}
	answers, sound := askSaltOfTops(t, cases), 0
	for i, c := range cases {
		opts := c.Map("opts").Clone()
		opts.Set("file_roots", c.Map("files"))
		settings := top.Settings{Pillar: c.Get("pillar") == true, Opts: opts, Saltenv: opts.Text("saltenv")}
		settings.Targeting = lab.Release().Targeting(nil)
		got, err := toptest.Outcome(c.Map("files"), settings, minion)
		lab.Check(t, err)
		want := answers[i]
		// Of several faults in one file, Salt may meet another one first.
		if want.Has("error") && got.Has("error") {
			continue
		}
		sound++
		if value.Repr(got) != value.Repr(want) {
			t.Errorf("%s\n got %s\nwant %s", value.JSON(c), value.Repr(got), value.Repr(want))
		}
	}
	if sound < len(cases)/3 {
		t.Errorf("Salt could read only %d of %d cases", sound, len(cases))
	}
}
