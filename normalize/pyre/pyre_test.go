package pyre_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/pyre"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{`web1`, "web10", true}, {`eb`, "web", false}, {``, "x", true},
		{`a|b`, "xb", false}, {`a$`, "a\n", true}, {`a\Z`, "a\n", false},
		{`\w+$`, "münchen²", true}, {`(?a)\w+$`, "münchen", false}, {`\w`, "\u0301", false},
		{`\s`, "\x1c", true}, {`[^\W\d]`, "7", false}, {`[\W1]`, "-", true},
		{`a{,2}$`, "aa", true}, {`a{}`, "a{}", true}, {`a{x}`, "a{x}", true},
		{`[[:digit:]]`, "1", false}, {`[[:digit:]]`, "d]", true}, {`[a-z-[b]]`, "b]", true}, {`[]a]`, "]", true},
		{`(?P<n>a)(b)\1\2`, "abab", true}, {`(?P<n>a)(?P=n)`, "aa", true}, {`(a)?(?(1)b|c)`, "c", true},
		{`a++a`, "aaa", false}, {`(?>a|ab)c`, "abc", false}, {`.(?<=a|b)`, "b", true},
		{`(?i)WEB`, "web", true}, {`(?i)[^k-σ]`, "ς", false}, {`(?i)[Σ]`, "ς", true},
		{`(?i)i`, "İ", true}, {`(?ai)ü`, "Ü", false}, {`(?i:a)b`, "AB", false},
		{`(?x) a \  b # c`, "a b", true}, {`(?#x)a`, "a", true}, {`.`, "\n", false}, {`(?s).`, "\n", true},
		{`\101\x42\u6771\N{EM DASH}\0`, "AB東—\x00", true}, {`a\b`, "aé", false}, {`\B`, "", false},
	} {
		re, err := pyre.Compile(c.pattern)
		if err != nil {
			t.Errorf("Compile(%q): %v", c.pattern, err)
			continue
		}
		if got, err := re.Match(c.text); got != c.want || err != nil {
			t.Errorf("%q on %q = %v, %v", c.pattern, c.text, got, err)
		}
	}
}

func TestSearchLooksAnywhere(t *testing.T) {
	re, err := pyre.Compile(`\.git($|/)`)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"a/.git/b": true, "a/.gitx": false} {
		if got, err := re.Search(text); got != want || err != nil {
			t.Errorf("%q = %v, %v", text, got, err)
		}
	}
}

func TestRefusesWhatPythonRefuses(t *testing.T) {
	for pattern, offset := range map[string]int{
		`(`: 0, `a)`: 1, `*`: 0, `a**`: 2, `^*`: 1, `web[`: 3, `web\`: 3, `a\z`: 1, `\p{L}`: 0, `\Q`: 0,
		`(?<n>a)`: 0, `a(?i)`: 1, `(?U)a`: 0, `(?<=a+)`: 0, `\1`: 0, `(a\1)`: 2, `[z-a]`: 1, `[\d-x]`: 1,
		`a{2,1}`: 1, `(?P<1>a)`: 4, `(?(2)a)`: 0, `\x4`: 0, `\777`: 0, `[\8]`: 1,
		strings.Repeat("(", 101) + strings.Repeat(")", 101): 100, strings.Repeat("a", pyre.MaxLength+1): 0,
	} {
		_, err := pyre.Compile(pattern)
		if syntax, ok := errors.AsType[*pyre.SyntaxError](err); !ok || syntax.Offset != offset {
			t.Errorf("Compile(%.20q) = %v, want a fault at %d", pattern, err, offset)
		}
	}
}

func TestRunawayMatchIsAbandoned(t *testing.T) {
	re, err := pyre.Compile(`(.*.*)*(.)\2x`)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := re.Match(strings.Repeat("ab", 40) + "x"); !errors.Is(err, pyre.ErrTooSlow) {
		t.Fatalf("got %v", err)
	}
}

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"web*", "web", true}, {"web", "web1", false}, {"Web*", "web1", false}, {"*", "a/b\n", true},
		{"??", "東京", true}, {"*a*b", "xaxbxb", true}, {"*a*b", "xaxbx", false}, {"", "", true},
		{"[!a]", "b", true}, {"[^a]", "b", false}, {"[]]", "]", true}, {"[!]", "[!]", true},
		{"[a-c]", "b", true}, {"[c-a]", "b", false}, {"[!c-a]", "b", true}, {"[a-]", "-", true},
		{`a\*`, `a\b`, true}, {"a[", "a[", true}, {"{a,b}", "a", false},
		{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 200), false},
	} {
		if got := pyre.Glob(c.pattern, c.name); got != c.want {
			t.Errorf("Glob(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{`(?i)[a-z\W]+?\b(?P<n>x|y){2,}(?(n)a|b)(?<!\d)\1$`, `(?x) a #b`, `\N{DIGIT ONE}`} {
		f.Add(seed, "web1")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if name := strings.ToValidUTF8(text, ""); !pyre.Glob(pyre.GlobEscape(name), name) {
			t.Errorf("%q does not match itself when escaped", name)
		}
		pyre.Glob(pattern, text)
		re, err := pyre.Compile(pattern)
		if err != nil {
			return
		}
		matched, _ := re.Match(text)
		if found, err := re.Search(text); matched && !found && err == nil {
			t.Errorf("%q matches %q but is not found in it", pattern, text)
		}
	})
}
