package settings

import (
	"cmp"
	_ "embed"
	"fmt"
	"go/doc/comment"
	"strings"

	"github.com/alecthomas/kong"
)

//go:embed preface.md
var preface string

const exampleHead = `# The settings of saltgate serve --config FILE. Each one is optional.
# Remove the "#" before a key to set it, and put a value in place of a word in capitals.
`

// Reference gives every setting in Markdown, with a table for each group.
func Reference(app *kong.Application) string {
	var text strings.Builder
	text.WriteString(preface)
	markdown := strings.NewReplacer("|", `\|`, "*", `\*`, "<", "&lt;")
	eachFlag(app, func(group string) {
		fmt.Fprintf(&text, "\n## %s\n\n| Key, flag and variable | Value | Meaning |\n| --- | --- | --- |\n", group)
	}, func(flag *kong.Flag) {
		fmt.Fprintf(&text, "| `%s`<br>`--%s`<br>`%s` | `%s` | %s |\n",
			keyOf(flag), flag.Name, flag.Envs[0], sample(flag), markdown.Replace(flag.Help))
	})
	return text.String()
}

// Example gives a settings file in which every setting is explained, and commented out.
func Example(app *kong.Application) string {
	var text strings.Builder
	text.WriteString(exampleHead)
	wrapper := comment.Printer{TextPrefix: "# ", TextWidth: 100}
	eachFlag(app, func(group string) { fmt.Fprintf(&text, "\n### %s\n", group) }, func(flag *kong.Flag) {
		help := &comment.Doc{Content: []comment.Block{&comment.Paragraph{Text: []comment.Text{comment.Plain(flag.Help)}}}}
		fmt.Fprintf(&text, "\n%s#%s: %s\n", wrapper.Text(help), keyOf(flag), sample(flag))
	})
	return text.String()
}

func eachFlag(app *kong.Application, heading func(string), visit func(*kong.Flag)) {
	var last string
	for _, flag := range fileFlags(app) {
		if flag.Group != nil && flag.Group.Title != last {
			last = flag.Group.Title
			heading(last)
		}
		visit(flag)
	}
}

// sample shows a value's form, by the default if there is one.
func sample(flag *kong.Flag) string {
	text := cmp.Or(flag.Default, flag.PlaceHolder)
	switch {
	case flag.IsBool():
		return "true"
	case flag.IsSlice():
		return "[" + text + "]"
	default:
		return text
	}
}
