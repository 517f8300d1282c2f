package target_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func mustParse(t *testing.T, spec target.Spec) *target.Target {
	t.Helper()
	parsed, err := target.Parse(spec, newest)
	if err != nil {
		t.Fatalf("%q: %v", spec, err)
	}
	return parsed
}

func TestErrorsGiveAPositionAndAFix(t *testing.T) {
	for _, c := range []struct {
		tgtType, tgt, says string
		position           int
		fix                string
	}{
		{"compound", "db* AND G@os:Rocky", "not an operator", 4, "db* and G@os:Rocky"},
		{"compound", "db* && db1", "not an operator", 4, "db* and db1"},
		{"compound", "NOT db1", "not an operator", 0, "not db1"},
		{"compound", "東京-01 db2", "is missing between", 6, "東京-01 or db2"},
		{"compound", "db* G@os:Rocky", "is missing between", 4, "db* and G@os:Rocky"},
		{"compound", "G@os:Red Hat*", "cannot hold a space", 9, "G@os:Red?Hat*"},
		{"compound", "L@db1, db2", "cannot hold a space", 7, "L@db1,db2"},
		{"compound", "db* and", "no term after it", 4, "db*"},
		{"compound", "or db*", "no term before it", 0, "db*"},
		{"compound", "not not db*", "not not", 0, "db*"},
		{"compound", "( ( db*", "never closed", 2, "( ( db* ) )"},
		{"compound", "db* )", "closes nothing", 4, "db*"},
		{"compound", "db* or ( )", "hold nothing", 7, ""},
		{"compound", "( db1 or db2) and G@os:Rocky", "parenthesis", 9, "( db1 or db2 ) and G@os:Rocky"},
		{"compound", "(db1 or E@db[23])", "parenthesis", 0, "( db1 or E@db[23] )"},
		{"compound", "db1 or E@*web", "nothing to repeat", 9, "db1 or E@.*web"},
		{"compound", "db1 or N@ok-wbe", "no nodegroup", 7, "db1 or N@ok-web"},
		{"compound", "db1 or N@globs", `in nodegroup "globs"`, 7, ""},
		{"nodegroup", "caps", "no nodegroup", 0, "Caps"},
		{"nodegroup", "dangling", `drops the nodegroup "nowhere"`, 0, ""},
		{"pcre", `web1\z`, `bad escape \z`, 4, ""},
		{"grain", "os=Rocky", "needs a key", 0, "os:Rocky"},
		{"grain_pcre", `os:Ubuntu\Z`, "lower-cases", 9, "os:Ubuntu$"},
		{"ipcidr", "192.0.2.5/24", "host bits", 0, "192.0.2.0/24"},
	} {
		_, err := target.Parse(target.Spec{Tgt: c.tgt, Type: c.tgtType}, newest)
		got, ok := errors.AsType[*api.Error](err)
		if !ok || !strings.Contains(err.Error(), c.says) || *got.Position != c.position || orEmpty(got.Fix) != c.fix {
			t.Errorf("%q: got %v", c.tgt, err)
			if ok {
				t.Logf("at %d, with the fix %q", *got.Position, orEmpty(got.Fix))
			}
		} else if c.fix != "" {
			mustParse(t, target.Spec{Tgt: c.fix, Type: c.tgtType})
		}
	}
}

func TestWarningsGiveAPositionAndAFixThatEndsThem(t *testing.T) {
	for _, c := range []struct {
		tgtType, tgt, code string
		position           int
		fix, fixType       string
	}{
		{"compound", "(db1 or db2 or db3)", "unspaced_parenthesis", 0, "( db1 or db2 or db3 )", ""},
		{
			"compound", "web* and not(web1 or P@os:(a|b))",
			"unspaced_parenthesis", 9, "web* and not ( web1 or P@os:(a|b) )", "",
		},
		{"grain_pcre", `osrelease:\D+\\D`, "lowercased_regex", 10, `osrelease:[^\d]+\\D`, ""},
		{"compound", `db* and J@env:\S\W`, "lowercased_regex", 14, `db* and J@env:[^\s][^\w]`, ""},
		{"grain_pcre", `os:[\D.]`, "lowercased_regex", 3, "", ""},
		{"compound", "N@ok-either and db*", "nodegroup_precedence", 0, "( N@ok-either ) and db*", ""},
		{"compound", "not N@ok-proddb", "nodegroup_precedence", 4, "not ( N@ok-proddb )", ""},
		{"glob", "os:Debian", "grain_as_glob", 0, "os:Debian", "grain"},
		{"glob", "web* and db*", "compound_as_glob", 0, "web* and db*", "compound"},
		{"glob", "G@os:Debian", "compound_as_glob", 0, "G@os:Debian", "compound"},
		{"glob", "web1,db1", "list_as_glob", 0, "web1,db1", "list"},
		{"glob", "10.0.0.0/8", "ipcidr_as_glob", 0, "10.0.0.0/8", "ipcidr"},
		{"glob", `web\d`, "pcre_as_glob", 0, `web\d`, "pcre"},
		{"compound", "db* and os:Rocky", "grain_as_glob", 8, "db* and G@os:Rocky", ""},
		{"compound", "g@os:Rocky", "unknown_prefix", 0, "G@os:Rocky", ""},
		{"compound", "not S@192.0.2.5/24", "invalid_term", 4, "not S@192.0.2.0/24", ""},
		{"list", "web1, db1", "list_whitespace", 0, "web1,db1", ""},
		{"list", "web*", "glob_in_list", 0, "", ""},
		{"pcre", "", "empty_regex", 0, ".*", ""},
		{"nodegroup", "question", "nodegroup_as_regex", 0, "", ""},
		{"nodegroup", "self-tail", "dropped_nodegroup", 0, "", ""},
		{"compound", "db1 or web[1,2]", "comma_in_glob", 7, "", ""},
		{"list", "web1,a/b", "invalid_id", 0, "", ""},
		{"glob", "T@ssh", "compound_as_glob", 0, "T@ssh", "compound"},
		{"compound", "t@ssh", "unknown_prefix", 0, "T@ssh", ""},
		{"compound", "T@ssh and M@web*", "glob_in_name", 10, "", ""},
		{"compound", "T@ss*", "glob_in_name", 0, "", ""},
		{"resource", "ssh", "resource_as_type", 0, "", ""},
		{"range", "%web", "range", 0, "", ""},
		{"list", "L@web1,db1", "compound_as_list", 0, "web1,db1", ""},
		{"list", "web1,db1 and G@env:prod", "compound_as_list", 0, "L@web1,db1 and G@env:prod", "compound"},
		{"compound", "L@web1,L@db1", "compound_as_list", 0, "", ""},
		{"list", "role:web", "grain_as_list", 0, "role:web", "grain"},
		{"list", "web1 db1", "list_whitespace", 0, "web1,db1", ""},
		{"list", "['web1', 'db1']", "stray_character", 0, "web1,db1", ""},
		{"grain", "G@role:web", "compound_as_grain", 0, "role:web", ""},
		{"grain", "I@role:web", "compound_as_grain", 0, "I@role:web", "compound"},
		{"grain", "os:Red Hat and env:prod", "compound_as_grain", 0, "G@os:Red?Hat and G@env:prod", "compound"},
		{"grain", "not env:prod", "compound_as_grain", 0, "not G@env:prod", "compound"},
		{"grain", "role: web", "stray_character", 0, "role:web", ""},
		{"pillar", `role:"web"`, "stray_character", 0, "role:web", ""},
		{"glob", "'web*'", "stray_character", 0, "web*", ""},
		{"glob", "role: web", "grain_as_glob", 0, "role:web", "grain"},
		{"compound", "G@osrelease:<13", "comparison", 0, "", ""},
		{"grain", "mem_total:>=4096", "comparison", 0, "", ""},
		{"grain", "env:!prod", "comparison", 0, "not G@env:prod", "compound"},
		{"compound", "web* and !web1", "comparison", 9, "web* and not web1", ""},
		{"compound", "G@env!=prod", "invalid_term", 0, "not G@env:prod", ""},
		{"compound", "G@osrelease>=13", "invalid_term", 0, "", ""},
		{"compound", "G@role:web|db", "pcre_as_grain", 0, "P@role:(web|db)$", ""},
		{"compound", "web*&&G@env:prod", "compound_as_glob", 0, "web* and G@env:prod", ""},
		{"glob", "web1|db*", "pcre_as_glob", 0, "web1 or db*", "compound"},
		{"compound", "not web*,db*", "list_as_glob", 4, "not ( web* or db* )", ""},
		{"pcre", "db*", "glob_as_pcre", 0, "db.*", ""},
		{"pcre", "E@web.*", "compound_as_pcre", 0, "web.*", ""},
		{"pcre", "web1,db1", "list_as_pcre", 0, "web1,db1", "list"},
		{"pillar_exact", "env:pro*", "glob_as_pillar_exact", 0, "env:pro*", "pillar"},
	} {
		warnings := mustParse(t, target.Spec{Tgt: c.tgt, Type: c.tgtType}).Warnings
		if len(warnings) != 1 {
			t.Errorf("%q: %+v", c.tgt, warnings)
			continue
		}
		w := warnings[0]
		if w.Code != c.code || w.Position != c.position || orEmpty(w.Fix) != c.fix ||
			orEmpty(w.FixTgtType) != c.fixType {
			t.Errorf("%q: %+v, with the fix %q", c.tgt, w, orEmpty(w.Fix))
		}
		if c.fixType == "" {
			c.fixType = c.tgtType
		}
		if c.fix != "" && len(mustParse(t, target.Spec{Tgt: c.fix, Type: c.fixType}).Warnings) > 0 {
			t.Errorf("%q: the fix is warned about", c.tgt)
		}
	}
}

func TestSoundTargetsGetNoWarning(t *testing.T) {
	for _, tgt := range []string{
		"N@ok-either or db*", "N@ok-proddb and db*", "not N@ok-nested", "not N@ok-ids", `E@(web|db)\D`,
		"G@cpu:Xeon(R)", `P@os:\\D[a-z]\)`, "T@ssh", "T@ssh:sw-* and M@web1", "G|@a:b|c", "10.0.0.1",
		"G@tags:env=prod", "G@motd:<none>", `G@path:C:\data`, "G@osrelease:12.*", "web[!1]", `E@web0*1\w*[a-z]*`,
		"E@(?:a|b){1,2}", "G@ipv6:2001:db8::1", "G@owner:ann@example.com",
	} {
		if warnings := mustParse(t, target.Spec{Tgt: tgt, Type: target.Compound}).Warnings; len(warnings) > 0 {
			t.Errorf("%q: %+v", tgt, warnings)
		}
	}
}

func TestAValueMayHoldSpacesAndOperators(t *testing.T) {
	for _, tgt := range []string{"dept:Research and Development", "os:Red Hat*", "cpu:Xeon (R) @ 2GHz"} {
		if warnings := mustParse(t, target.Spec{Tgt: tgt, Type: target.Grain}).Warnings; len(warnings) > 0 {
			t.Errorf("%q: %+v", tgt, warnings)
		}
	}
}

func TestNormalForm(t *testing.T) {
	for _, c := range []struct {
		spec                   target.Spec
		tgt, tgtType, compound string
	}{
		{target.Spec{Tgt: "web*"}, "web*", "glob", "web*"},
		{target.Spec{Tgt: "not"}, "not", "glob", ""},
		{target.Spec{Tgt: "G@odd"}, "G@odd", "glob", ""},
		{target.Spec{Tgt: "os:R.*", Type: "Grain-PCRE"}, "os:R.*", "grain_pcre", "P@os:R.*"},
		{target.Spec{Tgt: "os|Rocky", Type: "grain", Delimiter: "|"}, "os|Rocky", "grain", "G|@os|Rocky"},
		{target.Spec{Tgt: "os::Rocky", Type: "grain", Delimiter: "::"}, "os::Rocky", "grain", ""},
		{target.Spec{Tgt: "os:Red Hat", Type: "grain"}, "os:Red Hat", "grain", ""},
		{target.Spec{Tgt: "env:dev", Type: "pillar_exact"}, "env:dev", "pillar_exact", ""},
		{target.Spec{Tgt: []any{"a", "b"}, Type: "list"}, "a,b", "list", "L@a,b"},
		{target.Spec{Tgt: []any{"a,b"}, Type: "list"}, "a,b", "list", ""},
		{target.Spec{Tgt: " N@ok-web\tor  a ", Type: "compound"}, "N@ok-web or a", "compound", "web* or a"},
		{target.Spec{Tgt: "ok-ids", Type: "nodegroup"}, "ok-ids", "nodegroup", "L@web1,web2,db3"},
	} {
		got := mustParse(t, c.spec).Normal
		if got.Tgt != c.tgt || got.TgtType != c.tgtType || orEmpty(got.Compound) != c.compound {
			t.Errorf("%q: %+v, %q", c.spec, got, orEmpty(got.Compound))
		}
	}
}

func TestUnknownTypeIsNotGuessed(t *testing.T) {
	for name, says := range map[string]string{
		"grains": `"grain"?`, "G": `"grain"?`, "regex": `"pcre"?`, "compound_pillar_exact": "the types are",
		" ": "the types are",
	} {
		_, err := target.Parse(target.Spec{Tgt: "a:b", Type: name}, newest)
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestTree(t *testing.T) {
	got, _ := json.Marshal(mustParse(t, target.Spec{Tgt: "a or N@ok-web not G|@k|v", Type: "compound"}).Tree())
	want := `{"op":"or","children":[{"op":"term","tgt":"a","tgt_type":"glob","position":0,"length":1},` +
		`{"op":"and","children":[` +
		`{"op":"term","tgt":"web*","tgt_type":"glob","nodegroup":"ok-web","position":5,"length":8},` +
		`{"op":"not","children":[` +
		`{"op":"term","tgt":"k|v","tgt_type":"grain","delimiter":"|","position":18,"length":6}` +
		`],"position":14,"length":10}` +
		`],"position":5,"length":19}],"position":0,"length":24}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestUnknownDataIsUndeterminedOnlyWhereItMatters(t *testing.T) {
	fleet := target.Fleet{
		Minions: []target.Minion{
			{ID: "db1"}, {ID: "web1"}, {ID: "web2", Grains: value.NewMap("os", "Rocky"), Cached: true},
		},
	}
	for tgt, want := range map[string]string{
		"web* and G@os:Rocky":     "[web2] [web1] []",
		"db* or not G@os:Rocky":   "[db1] [web1] []",
		"R@%web and not L@db1,gh": "[] [web1 web2] [gh]",
	} {
		got, err := mustParse(t, target.Spec{Tgt: tgt, Type: target.Compound}).Select(fleet)
		if fmt.Sprint(got.Matched, got.Undetermined, got.Unknown) != want || err != nil {
			t.Errorf("%q: %v, %v", tgt, got, err)
		}
	}
}

func TestMasterWithoutADataCacheDoesNotReadACompound(t *testing.T) {
	fleet := target.Fleet{Minions: []target.Minion{{ID: "a"}, {ID: "b"}}, NoDataCache: true}
	for version, want := range map[string][]string{"3007.17": {"a", "b"}, "3008.7": nil} {
		spec := target.Spec{Tgt: "a and not G@os:x", Type: target.Compound}
		got, err := target.Compile(spec, settingsOf(t, version)).Predict(fleet)
		if !slices.Equal(got.Minions, want) || err != nil {
			t.Errorf("%s: got %v, %v", version, got, err)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := value.NewMap("g0", "a or b")
	for i := 1; i < 40; i++ {
		bomb.Set(fmt.Sprint("g", i), fmt.Sprintf("N@g%d or N@g%[1]d", i-1))
	}
	for name, spec := range map[string]target.Spec{
		"list":    {Tgt: strings.Repeat("a,", target.MaxLength), Type: target.List},
		"pattern": {Tgt: strings.Repeat("a", target.MaxPatternLength+1)},
		"regexps": {Tgt: strings.Repeat("E@"+strings.Repeat("a", 100)+" or ", 200) + "a", Type: target.Compound},
		"words":   {Tgt: strings.Repeat("a or ", target.MaxWords) + "a", Type: target.Compound},
		"depth": {
			Tgt:  strings.Repeat("( ", target.MaxDepth+1) + "a" + strings.Repeat(" )", target.MaxDepth+1),
			Type: target.Compound,
		},
		"segments":  {Tgt: strings.Repeat("*:", target.MaxSegments), Type: target.Grain},
		"nodegroup": {Tgt: "g39", Type: target.Nodegroup},
	} {
		_, err := target.Parse(spec, target.Settings{Nodegroups: bomb})
		if !errors.Is(err, target.ErrLimit) || !errors.Is(err, api.InvalidTarget) {
			t.Errorf("%s: %.200v", name, err)
		}
	}
	runaway := mustParse(t, target.Spec{Tgt: `(.*.*)*(.)\2x`, Type: target.PCRE})
	fleet := slices.Repeat([]target.Minion{{ID: strings.Repeat("ab", 30) + "x"}}, 10000)
	if _, err := runaway.Select(target.Fleet{Minions: fleet}); !errors.Is(err, target.ErrLimit) {
		t.Errorf("a runaway regular expression gives %v", err)
	}
}

// FuzzParse holds the strict reading to the lenient one: what Parse takes is
// published unchanged and selects the same minions.
func FuzzParse(f *testing.F) {
	for _, c := range targettest.Cases(targettest.Newest) {
		if tgt, ok := c.Spec.Tgt.(string); ok && slices.Contains(target.Types, c.Spec.Type) {
			f.Add(tgt, uint8(slices.Index(target.Types, c.Spec.Type)), c.Spec.Delimiter)
		}
	}
	f.Fuzz(func(t *testing.T, tgt string, kind uint8, delimiter string) {
		spec := target.Spec{Tgt: tgt, Type: target.Types[int(kind)%len(target.Types)], Delimiter: delimiter}
		_, _ = target.Compile(spec, newest).Predict(target.Fleet{Minions: minions[:3]})
		parsed, err := target.Parse(spec, newest)
		if err != nil {
			return
		}
		sent, err := target.Expand(spec, nodegroups)
		if err != nil || sent != parsed.Publish {
			t.Fatalf("the client sends %q, %v; Parse would send %q", sent, err, parsed.Publish)
		}
		selection, err := parsed.Select(target.Fleet{Minions: minions})
		want := accepting(target.Compile(sent, target.Settings{}), recorded)
		if err == nil && !slices.Equal(selection.Matched, want) {
			t.Fatalf("selected %q, want %q", selection.Matched, want)
		}
		parsed.Tree()
	})
}
