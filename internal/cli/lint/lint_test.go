package lint

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/normalize/target"
)

var update = flag.Bool("update", false, "write testdata/findings.txt from the results")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestFindings(t *testing.T) {
	t.Chdir("testdata")
	var got strings.Builder
	for _, finding := range must(Run([]string{"wrong"}, Options{})).Findings {
		fmt.Fprint(&got, finding)
		if finding.Fix != nil {
			fmt.Fprintf(&got, " %q -> %q", finding.Fix.Old, finding.Fix.New)
		}
		fmt.Fprintln(&got)
	}
	if *update {
		must(0, os.WriteFile("findings.txt", []byte(got.String()), 0o600))
	}
	if diff := cmp.Diff(string(must(os.ReadFile("findings.txt"))), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestRightFilesHaveNoFindings(t *testing.T) {
	report := must(Run([]string{"testdata/right", "../../salt/sim/demo/srv"}, Options{}))
	if report.Files < 20 || len(report.Findings) > 0 {
		t.Errorf("in %d files: %v", report.Files, report.Findings)
	}
}

func TestFixKeepsEveryOtherByte(t *testing.T) {
	const text = "# é tgt_type: grain\n{% if x -%}\nbase:  \n  'é:ü': [ {%s  : " +
		"grain} ,a]\t# match:grain\n{%- endif %}\n\n  'a:b':\n    - %s"
	for name, save := range map[string]func(string) string{
		"LF":   func(s string) string { return s },
		"CRLF": strings.NewReplacer("\n", "\r\n").Replace,
		"CR":   strings.NewReplacer("\n", "\r").Replace,
		"BOM":  func(s string) string { return byteOrderMark + s },
	} {
		fill := func(first, second string) string {
			return save(strings.Replace(strings.Replace(text, "%s", first, 1), "%s", second, 1))
		}
		path := filepath.Join(t.TempDir(), "top.sls")
		must(0, os.WriteFile(path, []byte(fill("expr_form", "match:Grain")), 0o600))
		link := filepath.Join(t.TempDir(), "top.sls")
		must(0, os.Symlink(path, link))
		report := must(Run([]string{link, path}, Options{Fix: true}))
		if diff := cmp.Diff(fill("match", "match: grain"), string(must(os.ReadFile(path)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		first := report.Findings[0]
		if len(report.Findings) != 3 || report.Remaining() != 0 || first.Line != 4 || first.Column != 13 {
			t.Errorf("%s: got %v", name, report.Findings)
		}
	}
}

func TestHardFiles(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 {x: [y]}\n")
	for i := range 40 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for name, c := range map[string]struct {
		text string
		want Code
	}{
		"UTF-16":      {"\xff\xfeb\x00a\x00", Unreadable},
		"Latin-1":     {"base:\n  'caf\xe9': [a]\n", Unreadable},
		"hidden #!":   {byteOrderMark + "#!jinja|yaml|saltgate\n", Unreadable},
		"open tag":    {"base:\n  {{ x\n", Unreadable},
		"tab":         {"base:\n\t'*': [a]\n", Unreadable},
		"deep blocks": {strings.Repeat("{% if x %}", 1000), Unchecked},
		"many branches": {
			"{% if x %}" + strings.Repeat("{% elif x %}", 1000) + "{% endif %}" + strings.Repeat("# comment\n", 10000),
			Unchecked,
		},
		"alias bomb": {bomb.String(), Unchecked},
	} {
		got := check("top.sls", []byte(c.text), role{isTop: true}, Options{}).results()
		if len(got) != 1 || got[0].Code != c.want {
			t.Errorf("%s: got %v, want one %s", name, got, c.want)
		}
	}
}

func TestNothingToCheckIsAnError(t *testing.T) {
	for _, path := range []string{t.TempDir(), "testdata/absent"} {
		if _, err := Run([]string{path}, Options{}); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

// FuzzCheck holds that no text stops the check, and that fixing touches no line without a finding.
func FuzzCheck(f *testing.F) {
	must(0, filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if isSLS(path) {
			f.Add(must(os.ReadFile(path)), strings.Contains(path, "top"))
		}
		return err
	}))
	f.Fuzz(func(t *testing.T, text []byte, isTop bool) {
		mended, fixed := applyFixes(text, check("a.sls", text, role{isTop: isTop}, Options{}).results())
		before, after := bytes.Split(text, []byte("\n")), bytes.Split(mended, []byte("\n"))
		if len(before) != len(after) {
			t.Fatalf("%d lines became %d", len(before), len(after))
		}
		changed := 0
		for i := range before {
			if !bytes.Equal(before[i], after[i]) {
				changed++
			}
		}
		if changed > len(fixed) {
			t.Errorf("%d fixes changed %d lines", len(fixed), changed)
		}
	})
}

func TestResourceTermsNeedAReleaseThatHasThem(t *testing.T) {
	const text = "base:\n  'T@ssh and M@web1': [switches]\n  ssh: [{match: resource}, switches]\n"
	if got := check("top.sls", []byte(text), role{isTop: true}, Options{}).results(); len(got) > 0 {
		t.Errorf("the newest release gives %v", got)
	}
	older := target.Settings{Rules: target.Rules{NoResources: true}}
	got := check("top.sls", []byte(text), role{isTop: true}, Options{Targeting: older}).results()
	if len(got) != 3 || strings.Count(fmt.Sprint(got), "needs Salt 3008") != 3 {
		t.Errorf("an older release gives %v", got)
	}
}
