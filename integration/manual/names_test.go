package manual_test

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi"
)

// help runs a command line with --help, which checks its words and flags and does nothing else.
func help(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd, err := lab.Saltgate(t.Context(), slices.Insert(slices.Clone(args), min(1, len(args)), "--help")...)
	lab.Check(t, err)
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

var listedCommand = regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `)

// cachedHelp and cachedWords are filled at their first use. No test here is parallel.
var cachedHelp, cachedWords []string

// inHelp reports whether the help of any command has this flag or variable.
func inHelp(t *testing.T, name string) bool {
	t.Helper()
	if cachedHelp == nil {
		all, err := help(t)
		lab.Check(t, err)
		for _, command := range listedCommand.FindAllStringSubmatch(all, -1) {
			text, err := help(t, strings.Fields(command[1])...)
			lab.Check(t, err)
			all += text
		}
		cachedHelp = regexp.MustCompile(`[\w-]+`).FindAllString(all, -1)
	}
	return slices.Contains(cachedHelp, name)
}

// knownWord reports whether a name is in the source, leaving out the tests of single packages.
func knownWord(t *testing.T, name string) bool {
	t.Helper()
	if cachedWords == nil {
		cachedWords = strings.Fields(lab.Run(t, checkout, "git", "grep", "-Iohw", "-E",
			`[A-Za-z0-9]+(_[A-Za-z0-9]+)+`, "--",
			":!*.md", ":!*/testdata/*", ":!testdata", ":!web/dist", ":!*_test.go", ":!*.gen.*", ":!package-lock.json"))
	}
	return slices.Contains(cachedWords, name) || foreign(t, name)
}

func foreign(t *testing.T, name string) bool {
	t.Helper()
	return slices.Contains(strings.Split(readFile(t, "integration/manual/testdata/other-names.txt"), "\n"), name)
}

// checkCommands checks the saltgate commands and make targets of a block that is not run.
func checkCommands(t *testing.T, b block) {
	t.Helper()
	for _, s := range steps(t, b.language, b.text) {
		for _, words := range calls(t, s.command) {
			checkCall(t, b.place, words)
		}
		checkVariables(t, b.place, s.command)
	}
}

func checkCall(t *testing.T, place string, words []string) {
	t.Helper()
	if words[0] == "sudo" {
		words = words[1:]
	}
	switch {
	case len(words) > 1 && words[0] == "saltgate":
		if printed, err := help(t, words[1:]...); err != nil {
			t.Errorf("%s: %s: %s", place, words, printed)
		}
	case len(words) > 1 && words[0] == "make":
		if !strings.Contains(readFile(t, "Makefile"), "\n"+words[1]+":") {
			t.Errorf("%s: there is no make target %s", place, words[1])
		}
	}
}

var variable = regexp.MustCompile(`\bSALTGATE_[A-Z_]+\b`)

func checkVariables(t *testing.T, place, text string) {
	t.Helper()
	for _, name := range variable.FindAllString(text, -1) {
		if !inHelp(t, name) && !knownWord(t, name) {
			t.Errorf("%s: there is no variable %s", place, name)
		}
	}
}

var (
	flag  = regexp.MustCompile(`^--[a-z][\w-]*`)
	word  = regexp.MustCompile(`^\$?([A-Za-z0-9]+(?:_[A-Za-z0-9]+)+)(?:$|[=:])`)
	route = regexp.MustCompile(`^(?:(GET|HEAD|POST|PUT|DELETE) )?(/\S+)$`)
	file  = regexp.MustCompile(`^/(etc|opt|srv|tmp|usr|var)\b`)
)

// A name with an underscore is a setting, a variable, a field, a code or a metric.
func TestTheProseNamesWhatExists(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	for _, p := range readPages(t) {
		for _, span := range p.spans {
			checkCall(t, p.path, strings.Split(span, " "))
			checkVariables(t, p.path, span)
			exists := true
			if name := flag.FindString(span); name != "" {
				exists = inHelp(t, name)
			} else if name := word.FindStringSubmatch(span); name != nil {
				exists = knownWord(t, name[1]) || inHelp(t, name[1]) ||
					knownWord(t, strings.TrimPrefix(name[1], "saltgate_"))
			} else if parts := route.FindStringSubmatch(span); parts != nil && !file.MatchString(span) {
				exists = routeExists(t, document, parts[1], parts[2])
			}
			// The changelog also names what is gone.
			if !exists && !foreign(t, span) && p.path != "CHANGELOG.md" {
				t.Errorf("%s: saltgate has no %s; or else add it to testdata/other-names.txt", p.path, span)
			}
		}
	}
}

// routeExists looks for a route of /api/v1, with its parameters, in the OpenAPI document. It asks the demo for any
// other.
func routeExists(t *testing.T, document *openapi3.T, method, target string) bool {
	t.Helper()
	parsed, err := url.Parse(target)
	lab.Check(t, err)
	path, inV1 := strings.CutPrefix(parsed.Path, "/api/v1")
	if item := document.Paths.Find(path); item != nil {
		if operation := item.GetOperation(cmp.Or(method, http.MethodGet)); operation != nil {
			for name := range parsed.Query() {
				if operation.Parameters.GetByInAndName("query", name) == nil {
					return false
				}
			}
			return true
		} else if method == "" {
			return true
		}
	}
	if inV1 || strings.Contains(path, "{") {
		return path == ""
	}
	got := status(cmp.Or(method, http.MethodGet), demo(t).URL+path)
	return got != 0 && got != http.StatusNotFound && (got != http.StatusMethodNotAllowed || method == "")
}

func TestEachRouteAndProblemCodeIsInTheManual(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	var spans []string
	for _, p := range readPages(t) {
		if p.path != "docs/performance.md" {
			spans = append(spans, p.spans...)
		}
	}
	for path := range document.Paths.Map() {
		mention := regexp.MustCompile(`(^| |/api/v1)` + regexp.QuoteMeta(path) + `($|\?)`)
		if !slices.ContainsFunc(spans, mention.MatchString) {
			t.Errorf("no page names the route %s", path)
		}
	}
	var listed, want []string
	codeRow := regexp.MustCompile("(?m)^\\| (\\d{3}) \\| `(\\w+)` \\|")
	for _, row := range codeRow.FindAllStringSubmatch(readFile(t, "docs/api.md"), -1) {
		listed = append(listed, row[1]+" "+row[2])
	}
	for _, code := range document.Components.Schemas["Code"].Value.Enum {
		want = append(want, strconv.Itoa(api.Code(code.(string)).Status())+" "+code.(string))
	}
	slices.Sort(listed)
	slices.Sort(want)
	if !slices.Equal(listed, want) {
		t.Errorf("docs/api.md lists the problems\n%q, and the API has\n%q", listed, want)
	}
}
