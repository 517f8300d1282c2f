package saltyaml_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// readings pairs documents with Python's repr of what Salt reads. A test under the salt tag holds them to Salt.
var readings = map[string]string{
	"":                                       "None",
	"# only a comment\n":                     "None",
	"---\n...\n":                             "None",
	"[~, null, NULL, None, '', nUll]":        "[None, None, None, 'None', '', 'nUll']",
	"[yes, No, ON, off, y, n, 'yes', tRue]":  "[True, False, True, False, 'y', 'n', 'yes', 'tRue']",
	"[0, 000, 0644, -017, 09, 0o17, 1_000]":  "[0, 0, 644, -15, '09', '0o17', 1000]",
	"[0x1F, -0b101, +7, 1:30, 22:22, 80:80]": "[31, -5, 7, 90, 1342, '80:80']",
	"[1.5, 1., .5, -.5, 1e3, 1.0e+3, 1.0e3]": "[1.5, 1.0, 0.5, '-.5', '1e3', 1000.0, '1.0e3']",
	"[.inf, -.INF, .NaN, 1:30.5, 1.0e+999]":  "[inf, -inf, nan, 90.5, inf]",
	"[2020-01-02, 2020-01-02 03:04:05]":      "['2020-01-02', '2020-01-02 03:04:05']",
	"[18446744073709551615, 10.0.0.1]":       "[18446744073709551615, '10.0.0.1']",
	"[!!str 1, !!int '2', !!float 3, ! 4]":   "['1', 2, 3.0, 4]",
	"!!binary /w==":                          `b'\xff'`,
	`[web?, G@os:a, "a\/b"]`:                 "['web?', 'G@os:a', 'a/b']",
	"{b: 1, 80: x, ~: y, on: z, =: w}":       "{'b': 1, 80: 'x', None: 'y', True: 'z', '=': 'w'}",
	"a: |\n  1\nb: >-\n  no\n":               `{'a': '1\n', 'b': 'no'}`,
	"\ufeffa: 1\r\nb: |\r\n  x\r\n":          `{'a': 1, 'b': 'x\n'}`,
	"a: &x [1]\nb: *x":                       "{'a': [1], 'b': [1]}",
	"- &x {a: 1, b: 2}\n- {b: 3, <<: *x}":    "[{'a': 1, 'b': 2}, {'a': 1, 'b': 3}]",
	"{<<: [{a: 1}, {<<: {b: 2}}], '<<x': 3}": "{'b': 2, 'a': 1, '<<x': 3}",
	"{'<<': 1}":                              "{'<<': 1}",
}

// refusals pairs documents that Salt refuses too with a part of our message.
var refusals = map[string]string{
	"a: 1\nb: 2\na: 3":                   "line 3: the key 'a' is given twice",
	"<<: [{a: 1}, {a: 2}]":               "the key 'a' is given twice",
	"<<: 1":                              "<< takes a map",
	"<<: [[{a: 1}]]":                     "<< takes a map",
	"a:\n  b: 1\n c: 2":                  "line 3: did not find expected key",
	"a:\n\tb: 1":                         "line 2",
	"a: *nothing":                        "unknown anchor",
	"a: 1\n---\nb: 2":                    "line 2: a second document",
	"{[a]: 1}":                           "cannot be a key",
	"a: =":                               "needs quotes",
	"a: !!int x":                         `"x" is no valid int`,
	"a: !custom 1":                       "!custom is not plain data",
	"!!python/object/apply:os.getcwd []": "is not plain data",
}

func TestParseReadsAsSaltDoes(t *testing.T) {
	for text, want := range readings {
		got, err := saltyaml.Parse([]byte(text))
		if err != nil || value.Repr(got) != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestParseKeepsAJidExact(t *testing.T) {
	if got, err := saltyaml.Parse([]byte("20270102030405123456")); got != "20270102030405123456" {
		t.Errorf("got %#v, %v", got, err)
	}
}

func wantRefusal(t *testing.T, text, want string) {
	t.Helper()
	if _, err := saltyaml.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Parse(%.60q) gave the error %v; want %q", text, err, want)
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for text, want := range refusals {
		wantRefusal(t, text, want)
	}
}

// doubling gives a document in which each line refers twice to the one before it.
func doubling(first, format string) string {
	lines := []string{"- &a0 " + first}
	for i := range 40 {
		lines = append(lines, fmt.Sprintf(format, i+1, i))
	}
	return strings.Join(lines, "\n")
}

func TestParseHoldsToItsLimits(t *testing.T) {
	wantRefusal(t, strings.Repeat("a", saltyaml.MaxSize+1), "larger than 4 MiB")
	wantRefusal(t, strings.Repeat("[", 300)+strings.Repeat("]", 300), "nested more than 200 deep")
	wantRefusal(t, "&a [*a]", "an alias contains itself")
	wantRefusal(t, "&a {<<: *a}", "an alias contains itself")
	wantRefusal(t, doubling("[x]", "- &a%d [*a%[2]d, *a%[2]d]"), "aliases expand")
	wantRefusal(t, doubling("{}", "- &a%d {<<: [*a%[2]d, *a%[2]d]}"), "aliases expand")
	lines := strings.Split(doubling("[x]", "- &a%d [*a%[2]d, *a%[2]d]"), "\n")
	wantRefusal(t, strings.Join(lines[:14], "\n"), "aliases expand")
	wantRefusal(t, strings.Repeat("9", 5000), "no valid int")
	wantRefusal(t, "!!set {a, b}", "!!set is not plain data")
}

func FuzzParse(f *testing.F) {
	for _, cases := range []map[string]string{readings, refusals} {
		for text := range cases {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		v, err := saltyaml.Parse(text)
		if err != nil {
			if _, ok := errors.AsType[*saltyaml.Error](err); !ok {
				t.Fatalf("the error is a %T", err)
			}
			return
		}
		if back, err := value.Unpack(value.Pack(v)); err != nil || !value.Equal(v, back) {
			t.Fatalf("%s is not plain data: %v", value.Repr(v), err)
		}
	})
}
