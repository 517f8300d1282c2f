//go:build salt

package pyre_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/pyre"
)

// askPython answers each pattern with three strings of 0 and 1, for match, search and fnmatch.
const askPython = `
import fnmatch, json, re, sys, warnings
warnings.simplefilter("ignore")
asked = json.load(sys.stdin)
def answers(test):
    return "".join("1" if test(text) else "0" for text in asked["texts"])
def answer(pattern):
    globbed = answers(lambda text: fnmatch.fnmatchcase(text, pattern))
    try:
        compiled = re.compile(pattern)
    except Exception:
        return ["", "", globbed]
    return [answers(compiled.match), answers(compiled.search), globbed]
json.dump([answer(pattern) for pattern in asked["patterns"]], sys.stdout)
`

var fragments = strings.Fields(`a a b b c A 1 é İ ß . . * * + ? ? | ^ $ - - ! ] [ [ [^ [! ( ( ) ) )
	{ } , {2} {,2} {1,} {1,2}? *+ \ \d \D \w \W \s \S
	\b \B \A \Z \z \1 \2 \0 \141 \x61 \u00e9 \n \- \. \] (?: (?: (?= (?!
	(?<= (?<! (?> (?P<n> (?P=n) (?(1) (?(n) (?#) (?i) (?i: (?-i: (?a) (?s) (?m)
	(?x) (?a: # [a-c] [^a] [c-a] [\w-] [^\W\d] (a) (a|b) (a*) (?:a|) (?P<n>b?) [A-Z]`)

func TestGeneratedPatternsAgreeWithPython(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{
		"", "a", "b", "aa", "ab", "ba", "abc", "aab", "AB", "a1", "1", "é",
		"É", "i", "a\n", "a\nb", "a b", "-", "]", "[", "!", "^", "{", `\`,
	}
	patterns := make([]string, 60000)
	for i := range patterns {
		for range 1 + random.IntN(7) {
			patterns[i] += fragments[random.IntN(len(fragments))]
		}
	}
	asked, err := json.Marshal(map[string][]string{"texts": texts, "patterns": patterns})
	testkit.Check(t, err)
	python := salttest.Python(t.Context(), "-c", askPython)
	python.Stdin = bytes.NewReader(asked)
	printed, err := python.Output()
	testkit.Check(t, err)
	var want [][3]string
	testkit.Check(t, json.Unmarshal(printed, &want))

	answers := func(test func(string) (bool, error)) (bits string) {
		for _, text := range texts {
			matched, err := test(text)
			testkit.Check(t, err)
			if matched {
				bits += "1"
			} else {
				bits += "0"
			}
		}
		return bits
	}
	wrong := 0
	for i, pattern := range patterns {
		got := [3]string{2: answers(func(text string) (bool, error) { return pyre.Glob(pattern, text), nil })}
		if re, err := pyre.Compile(pattern); err == nil {
			got[0], got[1] = answers(re.Match), answers(re.Search)
		}
		if got != want[i] {
			t.Errorf("%q gives %q, and in Python %q", pattern, got, want[i])
			wrong++
			if wrong == 20 {
				t.FailNow()
			}
		}
	}
}
