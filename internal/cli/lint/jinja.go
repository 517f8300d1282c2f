package lint

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/jinja"
	"github.com/saltgate/saltgate/normalize/spelling"
)

func hasJinjaSuffix(path string) bool {
	return slices.Contains([]string{".jinja", ".jinja2", ".j2"}, strings.ToLower(filepath.Ext(path)))
}

// checkJinja checks a file that Salt renders with Jinja, and gives false if it cannot be read.
func (f *file) checkJinja() (parsed jinja.Template, ok bool) {
	if jinja.HasOwnSyntax(f.text) {
		if f.isTop || targetMark.Match(f.text) {
			f.report(0, Unchecked, nil, "targets here are not checked, as the #jinja2: line changes Jinja's delimiters")
		}
		return parsed, false
	}
	parsed, err := jinja.Parse(f.text)
	f.checkCallsIn(parsed.Code)
	if mistake, found := errors.AsType[*jinja.Error](err); found {
		if errors.Is(err, jinja.ErrTooDeep) {
			f.report(mistake.Offset, Unchecked, nil, "the Jinja is not checked: %s", err)
		} else {
			f.report(mistake.Offset, Unreadable, nil, "this is not valid Jinja: %s", err)
		}
		return parsed, false
	}
	f.noteImports(parsed.Body)
	asksForNames := func(test jinja.Name) bool { return test.Text == "filter" || test.Text == "test" }
	if !slices.ContainsFunc(parsed.Tests, asksForNames) {
		f.checkNames("filter", parsed.Filters, jinja.Filters)
		f.checkNames("test", parsed.Tests, jinja.Tests)
	}
	return parsed, true
}

func (f *file) checkNames(kind string, used []jinja.Name, known []string) {
	for _, name := range used {
		if slices.Contains(known, name.Text) || f.customNames[name.Text] || f.work > maxWork {
			continue
		}
		f.work += len(known)
		advice := ""
		if meant := spelling.Nearest(name.Text, known); meant != "" {
			advice = fmt.Sprintf("; did you mean `%s`?", meant)
		}
		f.report(name.Offset, Unreadable, nil, "Salt's Jinja has no %s `%.60s`%s", kind, name.Text, advice)
	}
}

// customName is the decorator with which Python code adds a filter or a test, under a name or the function's own.
var customName = regexp.MustCompile(`jinja_(?:filter|test)\(\s*(?:name\s*=\s*)?(?:['"]([^'"]+)['"]|\)\s*def\s+(\w+))`)

func customNamesIn(python []byte) (names []string) {
	for _, found := range customName.FindAllSubmatch(python, -1) {
		names = append(names, string(found[1])+string(found[2]))
	}
	return names
}

// importedPath is the template that a tag names: a string, which may follow the template's own folder.
var importedPath = regexp.MustCompile(`^\{%[-+]?\s*(?:from|import\w*|include|extends)\s*` +
	`((?:tpldir|slspath)\s*[~+]\s*)?['"]([^'"]+)['"]\s*(?:\w|[-+]?%\})`)

// noteImports notes the files that a template has Jinja read.
func (f *file) noteImports(nodes []jinja.Node) {
	for _, n := range nodes {
		if found := importedPath.FindSubmatch(f.text[n.Start:n.End]); found != nil && n.Kind == jinja.Statement {
			path := string(found[2])
			if len(found[1]) > 0 {
				path = "." + path
			}
			f.templates = append(f.templates, path)
		}
		for _, body := range n.Bodies {
			f.noteImports(body)
		}
	}
}

// noteTemplateSources notes the sources of a state that renders them with Jinja.
func (d *document) noteTemplateSources(args arguments) {
	sources := args.find("source")
	if sources == nil || args.text("template") != "jinja" {
		return
	}
	for _, source := range d.items(sources) {
		if path, ok := strings.CutPrefix(source.Value, "salt://"); ok {
			// An expression at the start is taken for the file's own folder, as {{ tpldir }} is.
			if below, ok := strings.CutPrefix(path, placeholder+"/"); ok {
				path = "./" + below
			}
			d.templates = append(d.templates, path)
		}
	}
}
