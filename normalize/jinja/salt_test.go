//go:build salt

package jinja_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/jinja"
)

// askSalt takes the environment with which Salt renders, and compiles each template in it as if every name existed.
const askSalt = `
import json, sys, warnings
import jinja2.sandbox, salt.minion, salt.state, salt.utils.templates
warnings.simplefilter("ignore")
seen = []
original = jinja2.sandbox.SandboxedEnvironment.from_string
jinja2.sandbox.SandboxedEnvironment.from_string = lambda env, text: seen.append(env) or original(env, text)
salt.utils.templates.render_jinja_tmpl("", {"opts": {}, "saltenv": None})
env = seen[0]
names = {"filters": sorted(env.filters), "tests": sorted(name for name in env.tests if name.isidentifier())}
class Everything(dict):
    def get(self, name, default=None):
        return lambda: None
env.filters, env.tests, env.optimized = Everything(env.filters), Everything(), False
def mistake(text):
    try:
        env.compile(text)
    except Exception as error:
        return repr(error)
    return ""
json.dump({**names, "mistakes": [mistake(text) for text in json.load(sys.stdin)]}, sys.stdout)
`

type saltAnswer struct{ Filters, Tests, Mistakes []string }

func ask(t *testing.T, texts []string) (answer saltAnswer) {
	asked, err := json.Marshal(texts)
	testkit.Check(t, err)
	python := salttest.Python(t.Context(), "-c", askSalt)
	python.Stdin = bytes.NewReader(asked)
	printed, err := python.Output()
	testkit.Check(t, err)
	testkit.Check(t, json.Unmarshal(printed, &answer))
	return answer
}

var (
	piece     = regexp.MustCompile(`(?s)\{[{%#]|[}%#]\}|\w+|.`)
	fragments = strings.Fields(`{{ }} {% %} {# #} - + ( ) [ ] { } , : . | = == * ** ~ ' " \ 1 0 1.5 a loop true if else
		elif endif for in endfor not is and or as with context set endset raw endraw break recursive import`)
)

// damage deletes, repeats, replaces or adds a few words and symbols.
func damage(random *rand.Rand, text string) string {
	pieces := piece.FindAllString(text+" ", -1)
	for range 1 + random.IntN(2) {
		i := random.IntN(len(pieces))
		fragment := fragments[random.IntN(len(fragments))]
		pieces[i] = []string{"", pieces[i] + " " + pieces[i], fragment, fragment + " " + pieces[i]}[random.IntN(4)]
	}
	return strings.Join(pieces, "")
}

// leftToSalt matches the few mistakes that only the writing of Python code shows, and that Parse lets pass.
var leftToSalt = regexp.MustCompile(`non top-level scope|"caller"|unknown to the frame|^SyntaxError\('invalid syntax`)

func compare(t *testing.T, texts []string) (refused int) {
	for i, theirs := range ask(t, texts).Mistakes {
		_, ours := jinja.Parse([]byte(texts[i]))
		if (ours != nil) != (theirs != "") && !leftToSalt.MatchString(theirs) {
			t.Errorf("%.300q: we say %v, and Salt says %q", texts[i], ours, theirs)
		}
		if theirs != "" {
			refused++
		}
	}
	return refused
}

func TestDamagedTemplatesAgreeWithSalt(t *testing.T) {
	texts := slices.Clone(valid)
	for _, marked := range slices.Sorted(maps.Keys(invalid)) {
		texts = append(texts, strings.Replace(marked, "‸", "", 1))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		texts = append(texts, damage(random, valid[random.IntN(len(valid))]))
	}
	if refused := compare(t, texts); refused < len(texts)/10 || refused > len(texts)*9/10 {
		t.Errorf("Salt refuses %d of %d, so one side is hardly tried", refused, len(texts))
	}
}

func TestEveryFilterAndTestOfSaltsIsKnown(t *testing.T) {
	answer := ask(t, []string{})
	filters := slices.DeleteFunc(answer.Filters, func(name string) bool { return slices.Contains(jinja.Filters, name) })
	tests := slices.DeleteFunc(answer.Tests, func(name string) bool { return slices.Contains(jinja.Tests, name) })
	if len(filters)+len(tests) > 0 {
		t.Errorf("the filters %v and the tests %v are missing", filters, tests)
	}
}
