package lint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/top/toptest"
	"github.com/saltgate/saltgate/normalize/value"
)

func checkAsTop(text string) []Finding {
	return check("/top.sls", []byte(text), role{isTop: true}, Options{}).results()
}

func TestTopFilesOfTheWrongShape(t *testing.T) {
	for text, want := range map[string]string{
		"base:\n  '*':\n  web*: [a]\n":                         "2:4: the target '*' has nothing under it",
		"base:\n  '*':\n    # - a\n":                           "2:4: the target '*' has nothing under it",
		"dev:\n  web*:\n    a\n":                               "2:3: the states of the target 'web*' must be a list",
		"dev:\n  web*:\n    -a\n":                              "2:3: the states of the target 'web*' must be a list",
		"base:\n  '*': [a]\ndev:\n":                            "3:1: the environment dev has no targets: indent",
		"base:\n'*':\n  - a\n":                                 "1:1: the environment base has no targets: indent",
		"'*':\n  - a\n":                                        "1:2: the environment * has no targets",
		"base:\n  - '*':\n    - a\n":                           "1:1: the environment base has no targets: write them",
		"base: a\n":                                            "1:1: the environment base has no targets",
		"2024:\n  '*': [a]\n":                                  "1:1: the environment 2024 must be a name",
		"- base:\n    '*': [a]\n":                              "1:1: the file must be a map",
		"base\n":                                               "1:1: the file must be a map",
		"include:\nbase: {'*': [a]}\n":                         "1:1: include must be a list",
		"include:\n  - a:\n":                                   "2:5: include must be a list",
		"base:\n  '*':\n    - ok:\n":                           "3:7: under the target '*', `ok:` has no value",
		"base:\n  '*':\n    -\n    - a\n":                      "3:6: under the target '*': a dash has no name",
		"base:\n  '*':\n    - 2024\n":                          "3:7: under the target '*': YAML reads an item as 2024",
		"base:\n  '*':\n    - no\n":                            "3:7: under the target '*': YAML reads an item as False",
		"base:\n  '*':\n    - ''\n":                            "3:8: the target '*' lists an empty name",
		"base:\n  '*':\n    - {}\n":                            "3:7: under the target '*': Salt cannot read an empty",
		"base:\n  '*':\n    - !state a\n":                      "3:7: the tag !state",
		"base:\n  '*':\n    - [a, b]\n":                        "3:7: Salt skips a list",
		"base:\n  '*':\n    - a:\n      - b\n":                 "3:7: Salt applies nothing that is nested under `a:`",
		"base:\n  a:\n    - mtach: list\n":                     "3:7: Salt ignores mtach",
		"base:\n  [a, b]: [c]\n":                               "2:3: a list or a map cannot be a key",
		"base:\n  '*':\n    - order:\n":                        "3:7: the order of the target '*' must be a number",
		"base:\n  '*':\n    - subfilter: {a: [b]}\n":           "3:7: under the target '*': Salt cannot read an empty",
		"base: {'*': [{match: glob, subfilter: {a: }}]}":       "1:40: under the target '*': the subfilter 'a' has no",
		"base: {'*': [{match: glob, subfilter: {a: [1]}}]}":    "1:44: under the target 'a': YAML reads an item as 1",
		"{{ saltenv }}:\n{% if a %}\n  '*':\n{% endif %}\n":    "3:4: the target '*' has nothing under it",
		"base:\n  a: [b]\n{% if c %}\n  a: [d]\n{% endif %}":   `4:3: "a" is given twice`,
		"base:\n  '*':\n    - a\n      - b\n":                  `3:7: Salt looks for a state named "a - b"`,
		"base:\n  '*':\n    - a, b\n":                          `3:7: Salt looks for a state named "a, b"`,
		"base:\n  '*':\n    - a.sls\n":                         `3:7: Salt looks for a state named "a.sls"`,
		"base:\n  a:\n    - b\n{%- if c -%}\n- d\n{% endif %}": `3:7: Salt looks for a state named "b- d"`,
		"base:\n  a:\n{% if b %}\n    - c\n{% endif %}":        `2:3: "a" has nothing under it when`,
		"base:\n{% if a %}\n  b: [c]\n{% endif %}":             `1:1: "base" has nothing under it when`,
		"#!jinja|ymal\nbase: {a: [b]}":                         "1:1: Salt has no renderer `ymal`",
		"base:\n{% if a %}\n  '*': [b]\n":                      "2:1: this is not valid Jinja: this `if` has no `endif`",
	} {
		if got := fmt.Sprint(checkAsTop(text)); !strings.Contains(got, "top.sls:"+want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTopFilesOfASoundShape(t *testing.T) {
	for _, text := range []string{
		"", "# nothing yet\n", "---\n", "base: {}\n", "base:\n  '*': []\n", "include: []\n",
		"base:\n  '*':\n  - '2024'\n  - dev: a\n",
		"base:\n  '*':\n    - order: 0\n    - ignore_missing: False\n    - a\n",
		"base: {'*': [{match: glob, subfilter: {a: b}}]}",
		"base:\n  '*': {{ states | yaml }}\ndev: {{ targets }}\n", "{{ tops | yaml }}",
		"base:\n  '*':\n  {% for a in b %}\n    # generated\n\n    {{ item(a) }}\n  {% endfor %}\n",
		"base:\n{% include 'targets.sls' %}\n",
		"base:\n  {{ target() }}\n    - a\n",
		"{% include 'head.sls' %}\n  '*':\n    - a\n",
		"base:\n{% filter indent(2, true) %}\n'*':\n  - a\n{% endfilter %}\n",
		"{% macro head() %}\nbase:\n{% endmacro %}{% macro list() %}\n- a\n{% endmacro %}",
		"{% if a %}\nbase:\n{% else %}\ndev:\n{% endif %}\n  '*':\n    - {{ b }}\n",
		"base:\n  a:\n{% if b %}\n    - c\n{% else %}\n    - d\n{% endif %}",
		"base:\n  a:\n{% if b %}\n    - c\n{% endif %}{% if not b %}\n    - d\n{% endif %}",
		"base:\n  a: [b]\n{% if c %}\n  d:\n    - e\n{% endif %}",
		"base:\n  a:\n{% if b %}\n    - c\n{% endif %}\n    {{ more() }}\n",
		"#!mine|yaml\nbase: {a: ['b.*', 'c[1,2]', d/e]}",
		"htop: pkg.installed\nconfig:\n  git.latest:\n    - force:\n",
	} {
		if got := checkAsTop(text); len(got) > 0 {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestOnlyAPillarTopMayHaveAFalseOption(t *testing.T) {
	for path, want := range map[string]int{"/srv/salt/top.sls": 1, "/srv/salt/pillar/top.sls": 0, "/repo/top.sls": 0} {
		got := check(path, []byte("base: {'*': [order: 0, a]}"), role{isTop: true}, Options{}).results()
		if len(got) != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}

// FuzzTopFaultsAreFound holds that no top file passes which the gateway says that Salt refuses.
func FuzzTopFaultsAreFound(f *testing.F) {
	for _, c := range toptest.Cases() {
		f.Add(c.Map("files").Map("base").Text("top.sls"))
	}
	minion := target.Minion{ID: "db1", Grains: value.NewMap("os", "Rocky")}
	f.Fuzz(func(t *testing.T, text string) {
		files := value.NewMap("base", value.NewMap("top.sls", text))
		for _, pillar := range []bool{false, true} {
			outcome, _ := toptest.Outcome(files, top.Settings{Pillar: pillar}, minion)
			if !outcome.Has("error") {
				return
			}
		}
		if len(checkAsTop(text)) == 0 && !strings.Contains(text, ignoreMark) && !strings.Contains(text, placeholder) {
			t.Errorf("no finding for %q", text)
		}
	})
}
