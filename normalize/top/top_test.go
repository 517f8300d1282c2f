package top_test

import (
	"errors"
	"testing"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/top/toptest"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestRecordedTops(t *testing.T) {
	minions, nodegroups := targettest.Fleet()
	for _, c := range toptest.Cases() {
		t.Run(c.Text("id"), func(t *testing.T) {
			opts := c.Map("opts").Clone()
			opts.Set("nodegroups", nodegroups)
			settings := top.Settings{Pillar: c.Text("kind") == "pillar", Opts: opts, Saltenv: opts.Text("saltenv")}
			for _, minion := range minions {
				got, err := toptest.Outcome(c.Map("files"), settings, minion)
				if c.Get("jinja") == true {
					if !errors.Is(err, top.ErrNeedsMinion) {
						t.Fatalf("got %v, want that the file needs a minion", err)
					}
				} else if want := c.Map("result").Map(minion.ID); err != nil || value.Repr(got) != value.Repr(want) {
					t.Errorf("%s: got %s, %v, want %s", minion.ID, value.Repr(got), err, value.Repr(want))
				}
			}
		})
	}
}

// rocky's pillar is not known.
var rocky = target.Minion{ID: "db1", Grains: value.NewMap("os", "Rocky")}

func inBase(text string) *value.Map { return value.NewMap("base", value.NewMap("top.sls", text)) }

func TestOneFile(t *testing.T) {
	const anyKeyword = "#!jinja|yaml|saltgate\n"
	for _, c := range []struct{ name, text, want string }{
		{"as saved on Windows", "\ufeffbase:\r\n  db*: # all\r\n    - a\r\n", "{'base': ['a']}"},
		{"unknown pillar", "base: {'I@a:b': [a], 'I@a:b and web*': [b], 'I@a:b or db*': [c]}", "{'base': ['a?', 'c']}"},
		{"data store", "base: {'a:b': [match: data, a]}", "{'base': ['a?']}"},
		{"bad regex", "base: {'*': [a], '(': [match: pcre, b]}", "{'error': 'exception'}"},
		{"bad compound", "base: {'*': [a], 'db1 and': [b]}", "{'base': ['a']}"},
		{"no targets", "base:", "{'error': 'render'}"},
		{"Latin-1", "base: {caf\xe9: [a]}", "{'error': 'exception'}"},
		{"only yaml", "#!yaml\nbase: {'*': ['{{ a }}']}", "{'base': ['{{ a }}']}"},
		{
			"renderer",
			anyKeyword + "base: {'os:Rocky': [tgt_type: grain, a], 'db1,x': [expr_form: list, match: ~, b]}",
			"{'base': ['a', 'b']}",
		},
		{
			"renderer, disagreeing",
			anyKeyword + "base: {'os:Rocky': [tgt_type: grain, match: glob, a]}", "{'error': 'render'}",
		},
		{"renderer after a BOM", "\ufeff" + anyKeyword + "base: {'os:Rocky': [tgt_type: grain, a]}", "{}"},
		{"python", "#!py\ndef run(): return {}", "template"},
		{"Jinja in a comment", "# {{ a }}\nbase: {'*': [a]}", "template"},
	} {
		states, err := toptest.Outcome(inBase(c.text), top.Settings{}, rocky)
		got := value.Repr(states)
		if errors.Is(err, top.ErrNeedsMinion) {
			got = "template"
		}
		if got != c.want {
			t.Errorf("%s: got %s, %v, want %s", c.name, got, err, c.want)
		}
	}
}

func TestOwnJinjaMarksMakeEveryFileATemplate(t *testing.T) {
	opts := value.NewMap("jinja_sls_env", value.NewMap("line_statement_prefix", "%"))
	if _, err := top.Parse(top.File{}, []byte("base: {}"), opts); !errors.Is(err, top.ErrNeedsMinion) {
		t.Errorf("got %v", err)
	}
}

func FuzzTop(f *testing.F) {
	for _, c := range toptest.Cases() {
		f.Add(c.Map("files").Map("base").Text("top.sls"), c.Text("kind") == "pillar")
	}
	f.Fuzz(func(t *testing.T, text string, pillar bool) {
		_, err := toptest.Outcome(inBase(text), top.Settings{Pillar: pillar}, rocky)
		if err != nil && !errors.Is(err, top.ErrNeedsMinion) && !errors.Is(err, target.ErrLimit) {
			t.Errorf("an error that is neither the file's nor a limit: %v", err)
		}
	})
}
