package argcheck_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/argcheck"
)

// function makes a minion's function from a signature in Python's notation.
func function(name, signature, doc string) argcheck.Function {
	s := &argcheck.Signature{}
	for param := range strings.SplitSeq(signature, ", ") {
		name, fallback, _ := strings.Cut(param, "=")
		switch name {
		case "*args":
			s.MoreArgs = true
		case "**kwargs":
			s.MoreKeywords = true
		default:
			s.Params = append(s.Params, argcheck.Param{Name: name, Default: fallback})
		}
	}
	return argcheck.Function{Name: name, Kind: api.KindLocal, Signature: s, Doc: doc}
}

// The signatures are Salt's, some of them shortened.
var (
	apply     = function("state.apply", "mods=None, **kwargs", "")
	sls       = function("state.sls", "mods, test=None, exclude=None, queue=None, **kwargs", "")
	sleep     = function("test.sleep", "length", "")
	run       = function("cmd.run", "cmd, cwd=None, python_shell=None, bg=False, timeout=None, **kwargs", "")
	install   = function("pkg.install", "name=None, refresh=False, pkgs=None, **kwargs", "Takes version and names.")
	get       = function("pillar.get", "key, default='', merge=False", "")
	doc       = function("sys.doc", "*args", "")
	unlisted  = argcheck.Function{Name: "state.apply", Kind: api.KindLocal}
	unknown   = argcheck.Function{Name: "key.delete", Kind: api.KindWheel}
	functions = []argcheck.Function{apply, sls, sleep, run, install, get, doc, unlisted, unknown}
)

func describe(warnings []api.ArgumentWarning) string {
	var lines []string
	for _, w := range warnings {
		line := string(w.Code)
		if w.Word != nil {
			line += fmt.Sprint(" ", *w.Word)
		}
		if len(w.Fix) > 0 {
			line += " " + strings.Join(w.Fix, " | ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

var cases = []struct {
	function argcheck.Function
	// words are parted by " | ".
	words, want string
}{
	{apply, "nginx | tset=True", "unknown_keyword 1 test=True"},
	{unlisted, "nginx | tset=True", "unknown_keyword 1 test=True"},
	{apply, "nginx | Test=True", "unknown_keyword 1 test=True"},
	{apply, "dry_run=True", "unknown_keyword 0"},
	{apply, "pilar={a: 1}", "unknown_keyword 0 pillar={a: 1}"},
	{sleep, "lenght=5", "unknown_keyword 0 length=5"},
	{install, "vim | refersh=True", "unknown_keyword 1 refresh=True"},
	{apply, `pillar={"port": 80`, `sent_as_text 0 pillar={"port": 80}`},
	{apply, `pillar={"a": ["b`, `sent_as_text 0 pillar={"a": ["b"]}`},
	{apply, `pillar={"a": 1}}`, "sent_as_text 0"},
	{apply, `pillar='{"a": 1}'`, `sent_as_text 0 pillar={"a": 1}`},
	{apply, `pillar= {"a": 1}`, `sent_as_text 0 pillar={"a": 1}`},
	{install, `pkgs=[vim, git`, `sent_as_text 0 pkgs=[vim, git]`},
	{apply, "pillar={port:80}", `key_without_value 0 pillar={"port":80}`},
	{apply, "pillar={a: {url=http://x}}", `key_without_value 0 pillar={"a":{"url":"http://x"}}`},
	{apply, "test=Flase", "not_a_boolean 0 test=False"},
	{apply, "test='False'", "not_a_boolean 0 test=False"},
	{apply, "test=0", "not_a_boolean 0 test=False"},
	{sls, "nginx | redis", "not_a_boolean 1"},
	{run, "ls | bg=Ture", "not_a_boolean 1 bg=True"},
	{apply, "nginx test=True", "several_words 0 nginx | test=True"},
	{apply, "test=True saltenv=dev queue=True", "several_words 0 test=True | saltenv=dev | queue=True"},
	{apply, "pillar={a: 1} test=True", "several_words 0 pillar={a: 1} | test=True"},
	{apply, "nginx redis", "several_words 0 nginx,redis"},
	{run, "ls cwd=/tmp", "several_words 0 ls | cwd=/tmp"},
	{apply, "nginx | test = True", "not_a_keyword 1 test=True"},
	{apply, "nginx | --test", "not_a_keyword 1 test=True"},
	{apply, "nginx | test: true", "not_a_keyword 1 test=true"},
	{apply, "nginx |  test=True", "not_a_keyword 1 test=True"},
	{apply, "pillar={\n  a: 1\n}", "not_a_keyword 0 pillar={ a: 1 }"},
	{apply, "nginx | redis", "too_many_arguments 1"},
	{apply, "test=True | test=False", "repeated_argument 1"},
	{sleep, "1 | length=2", "repeated_argument 1"},
	{sleep, "", "missing_argument"},
	{run, "LANG=C ls", "missing_argument"},

	{apply, `nginx,redis | test=True | pillar={"a:b": 1, c: null} | queue=5 | saltenv=dev`, ""},
	{apply, "nginx, redis | test=no | exclude=[{id: a}]", ""},
	{apply, "test", ""},
	{sls, "nginx | True", ""},
	{run, "dd if=/dev/zero of=/x bs=1 | python_shell=True | clean_env=True", ""},
	{run, "[ -f /x ] && { ls", ""},
	{run, "sh -c 'make cwd=x'", ""},
	{install, "vim | version=1.10 | names=[a] | refresh=1", ""},
	{get, "default:port", ""},
	{doc, "[a-f]* | {{ grains.id }}", ""},
	{unknown, "match=lb*", ""},
}

func wordsOf(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, " | ")
}

func TestWords(t *testing.T) {
	for _, c := range cases {
		if got := describe(argcheck.Words(c.function, wordsOf(c.words))); got != c.want {
			t.Errorf("%s %q gives %q, want %q", c.function.Name, c.words, got, c.want)
		}
	}
}

func TestName(t *testing.T) {
	listed := []string{"state.apply", "test.ping"}
	for _, c := range []struct {
		fun   string
		names []string
		want  string
	}{
		{"test.ping", listed, ""},
		{"state.appl", listed, "unknown_function state.apply"},
		{"Test.Ping", listed, "unknown_function test.ping"},
		{"testping", listed, "unknown_function test.ping"},
		{"no.such", listed, "unknown_function"},
		{"state.apply nginx", listed, "several_words"},
		{"state.appl", nil, "unknown_function state.apply"},
		{"testping", nil, "unknown_function"},
		{"no.such", nil, ""},
	} {
		got := ""
		if warning := argcheck.Name(api.KindLocal, c.fun, c.names); warning != nil {
			got = describe([]api.ArgumentWarning{*warning})
		}
		if got != c.want {
			t.Errorf("%q among %q gives %q, want %q", c.fun, c.names, got, c.want)
		}
	}
}

// checkFixesEnd takes one offered fix after another. They must not lead in a circle.
func checkFixesEnd(t *testing.T, f argcheck.Function, typed []string) {
	t.Helper()
	words := slices.Clone(typed)
	for range 10 + len(strings.Join(typed, " ")) {
		warnings := argcheck.Words(f, words)
		at := slices.IndexFunc(warnings, func(w api.ArgumentWarning) bool { return len(w.Fix) > 0 })
		if at < 0 {
			return
		}
		word := *warnings[at].Word
		words = slices.Replace(words, word, word+1, warnings[at].Fix...)
	}
	t.Errorf("the fixes of %s %q do not end: %q", f.Name, typed, words)
}

func TestFixesComeToAnEnd(t *testing.T) {
	pieces := []string{
		"test", "pillar", "tset", "cwd", "=", " ", "{", "}", "[", "]", ":", ",", `"`, "'", "\n", "--", "#", "a", "80",
		"Flase",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var word strings.Builder
		for range 1 + random.IntN(8) {
			word.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkFixesEnd(t, functions[random.IntN(len(functions))], []string{word.String()})
	}
}

func FuzzWords(f *testing.F) {
	for i, c := range cases {
		f.Add(uint8(i), c.words)
	}
	f.Fuzz(func(t *testing.T, function uint8, words string) {
		checkFixesEnd(t, functions[int(function)%len(functions)], wordsOf(words))
	})
}
