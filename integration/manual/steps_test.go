package manual_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/saltgate/saltgate/integration/lab"
)

// step is one command of a shell block.
type step struct {
	command string
	// output is what the page shows of it, and shown whether the page shows that at all.
	output string
	shown  bool
}

var prompt = regexp.MustCompile(`(?m)^\$ ((?:.*[\\|]\n)*.*)\n`)

// steps splits a block into its commands. In a console block each follows "$ ", and is followed by its output.
func steps(t *testing.T, language, text string) (found []step) {
	t.Helper()
	text = strings.ReplaceAll(text, "go run ./cmd/saltgate", "saltgate")
	if language == "sh" {
		for _, statement := range parseShell(t, text).Stmts {
			source := text[statement.Pos().Offset():statement.End().Offset()]
			found = append(found, step{command: strings.TrimSuffix(source, ";")})
		}
		return found
	}
	outputs := prompt.Split(text, -1)
	if outputs[0] != "" {
		t.Fatalf("a console block must start with a prompt, not with %q", outputs[0])
	}
	for i, command := range prompt.FindAllStringSubmatch(text, -1) {
		found = append(found, step{command[1], outputs[i+1], true})
	}
	return found
}

func parseShell(t *testing.T, text string) *syntax.File {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	lab.Check(t, err)
	return file
}

// calls gives the words of each program call in shell code, without running any. A word that needs a command's
// output is "x".
func calls(t *testing.T, code string) (found [][]string) {
	t.Helper()
	syntax.Walk(parseShell(t, code), func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, arg := range call.Args {
				word, err := expand.Literal(nil, arg)
				if err != nil {
					word = "x"
				}
				words = append(words, word)
			}
			found = append(found, words)
		}
		return true
	})
	return found
}

// harmless lists the programs that an example may really run.
var harmless = strings.Fields("cat cd chown cp curl cut date echo grep install jq mkdir mv openssl " +
	"pg_dump pg_restore salt salt-run saltgate sha256sum")

// outside finds a URL or an absolute path.
var outside = regexp.MustCompile(`\w+://\S+|\blocalhost\S*|(?:^|[\s=<>"'])/\w\S*`)

// confined refuses a command that could act on more than the test's own folders and servers. In it, each
// place that has a stand-in must have been replaced by a plain word.
func confined(t *testing.T, command string) error {
	t.Helper()
	if place := outside.FindString(command); place != "" {
		return fmt.Errorf("the test has no stand-in for %s", strings.TrimSpace(place))
	}
	for _, words := range calls(t, command) {
		if !slices.Contains(harmless, words[0]) {
			return fmt.Errorf("the test does not run %s", words[0])
		}
	}
	return nil
}

// varying finds what differs from one run to the next: times, job ids and random ids.
var varying = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z?|\b\d{20}\b|\b[0-9a-f]{32}\b|\b[0-9a-f]{16}\b`)

// shows reports whether a page's text is the real output. White space does not count, and "…" stands for any text.
func shows(page, printed string) bool {
	plain := func(text string) string { return strings.Join(strings.Fields(varying.ReplaceAllString(text, "*")), "") }
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(plain(page)), "…", ".*") + "$"
	return regexp.MustCompile(pattern).MatchString(plain(printed))
}

func TestOutputMustBeTheRealOne(t *testing.T) {
	const printed = "{\n  \"jid\": \"20270102030405060708\",\n  \"status\": \"failed\"\n}\n"
	for page, want := range map[string]bool{
		`{"jid": "20260101000000000000", "status": "failed"}`:    true,
		`{"jid": "20260101000000000000", "status": "succeeded"}`: false,
		`{"jid": null, "status": "failed"}`:                      false,
		`{… "status": "failed"}`:                                 true,
		`{"status": "failed"}`:                                   false,
		``:                                                       false,
	} {
		if shows(page, printed) != want {
			t.Errorf("%s: want %t", page, want)
		}
	}
}

func TestOnlyConfinedCommandsRun(t *testing.T) {
	for command, want := range map[string]bool{
		`JID=$(curl -s stand-in/api/v1/jobs | jq -r .jid)`: true,
		`sudo saltgate doctor`:                             false,
		`echo "$(dpkg -l)"`:                                false,
		`echo a >/etc/example`:                             false,
		`saltgate run --url https://example.com web1 x`:    false,
	} {
		if err := confined(t, command); (err == nil) != want {
			t.Errorf("%s: got %v", command, err)
		}
	}
}
