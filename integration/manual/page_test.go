// Package manual_test holds the README and the pages of docs/ to the product: it runs their examples, follows
// their links and looks up the names that they use. docs/testing.md says how to write an example.
package manual_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/saltgate/saltgate/integration/lab"
)

// checkout is the root of the repository.
var checkout, _ = filepath.Abs("../..")

// page is what the tests need of one Markdown file.
type page struct {
	// path starts at the checkout.
	path    string
	blocks  []block
	anchors []string
	links   []string
	// spans is the inline code of the prose.
	spans []string
}

// block is a code block.
type block struct {
	// place is FILE:LINE.
	place    string
	language string
	text     string
	// markers holds the comments right above the block, each written as <!-- NAME --> or <!-- NAME: VALUE -->.
	markers map[string]string
}

func (b block) has(marker string) bool {
	_, found := b.markers[marker]
	return found
}

func (b block) isShell() bool { return b.language == "sh" || b.language == "console" }

func readPages(t *testing.T) (pages []page) {
	t.Helper()
	docs, err := filepath.Glob(filepath.Join(checkout, "docs/*.md"))
	lab.Check(t, err)
	paths := []string{"README.md", "CHANGELOG.md"}
	for _, doc := range docs {
		paths = append(paths, "docs/"+filepath.Base(doc))
	}
	for _, path := range paths {
		pages = append(pages, parsePage(path, readFile(t, path)))
	}
	return pages
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(checkout, path))
	lab.Check(t, err)
	return string(content)
}

func parsePage(path, markdown string) page {
	p, source := page{path: path}, []byte(markdown)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The visitor never fails.
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func (p *page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.Heading:
		p.anchors = append(p.anchors, anchor(plainText(node, source)))
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.CodeSpan:
		p.spans = append(p.spans, plainText(node, source))
	case *ast.FencedCodeBlock:
		p.addBlock(node, string(node.Language(source)), source)
	case *ast.CodeBlock:
		p.addBlock(node, "", source)
	}
}

func (p *page) addBlock(node ast.Node, language string, source []byte) {
	line := bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	b := block{fmt.Sprintf("%s:%d", p.path, line), language, string(node.Lines().Value(source)), map[string]string{}}
	isHTML := func(n ast.Node) bool { return n != nil && n.Kind() == ast.KindHTMLBlock }
	for above := node.PreviousSibling(); isHTML(above); above = above.PreviousSibling() {
		comment := strings.TrimSpace(string(above.Lines().Value(source)))
		name, value, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(comment, "<!-- "), " -->"), ": ")
		b.markers[name] = value
	}
	p.blocks = append(p.blocks, b)
}

func plainText(node ast.Node, source []byte) (plain string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		plain += plainText(child, source)
	}
	return plain
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor gives a heading's name in a link, as GitHub makes it.
func anchor(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, inReadme := readPages(t), map[string]bool{"README.md": true, "CHANGELOG.md": true}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			path, fragment, _ := strings.Cut(link, "#")
			target := p.path
			if path != "" {
				target = filepath.Join(filepath.Dir(p.path), path)
			}
			inReadme[target] = inReadme[target] || p.path == "README.md"
			hasAnchor := func(other page) bool {
				return other.path == target && slices.Contains(other.anchors, fragment)
			}
			_, err := os.Stat(filepath.Join(checkout, target))
			if err != nil || fragment != "" && !slices.ContainsFunc(pages, hasAnchor) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link)
			}
		}
	}
	for _, p := range pages {
		if !inReadme[p.path] {
			t.Errorf("the README has no link to %s", p.path)
		}
	}
}
