package jinja_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/jinja"
)

// valid and invalid are also held to Salt's own Jinja, in salt_test.go.
var valid = []string{
	"", "a: }} %} #} { { b", "\ufeff{{ a }}\r\n", "{#- {% if -#}", "{% raw -%} {{ {% endif %} {%- endraw +%}",
	"{% load_yaml as a %}b: c{% endload %}{% load_json as b, c %}{% endload %}{% load_text as d %}{% endload %}",
	`{% import_yaml "a.yaml" as a %}{% import_json tpldir ~ "/b" as b with context %}{% import_text c as c %}`,
	"{% profile as 'slow' %}{% do a.update({'b': {'c': 1}}) %}{% endprofile %}",
	"{% for a, (b, c) in d.items() if a recursive %}{% if b %}{% continue %}{% endif %}{% break %}{% else %}{% endfor %}",
	"{%- if a: -%}{%+ elif b not in c and not d +%}{% else: %}{% endif %}",
	"{% set a, b = 1, 2 %}{% set ns.a = [1, 2,] %}{% set c | indent(2) | trim %}d{% endset %}",
	"{% macro a(b, c=1) %}{{ caller(b) }}{% endmacro %}{% call(d) a(1, *e, c=2, **f) %}{% endcall %}",
	`{% from "a" import b as c, d with context %}{% include ["e", "f"] ignore missing without context %}`,
	"{% extends a %}{% block b scoped %}{% endblock b %}{% block c required %} {% endblock %}",
	"{% with a = 1, b = 2 %}{% filter upper | trim %}{% autoescape true %}{% print a, b %}" +
		"{% endautoescape %}{% endfilter %}{% endwith %}",
	"{{ a[1:], a[::2], a[:], a[b, c], a.0.1, -a ** +2 // 3 % 4, (), (a,), {}, 'a' \"b\" }}",
	"{{ 1_000 + 0x1F + 0b1 + 0o7 + 1.5e-3 + 1E3 }}",
	`{{ '}}' ~ "%}" ~ '\'' ~ '\d\x41\u00e9\\U' ~ größe }}`,
	"{{ a if b else c if d }}{{ a is not divisibleby 3 or b is sameas(c) or d is in [1] }}",
	"{{ {'a': {'b': 1}} }}{{ salt['mine.get']('*', 'a',) | dictsort | first }}",
	"{% for a in b %}{% set c.loop = loop.index %}{% with loop = 1 %}{% endwith %}{% endfor %}",
}

// invalid has a ‸ at each mistake.
var invalid = map[string]string{
	"a\n‸{% if b %}\nc\n":                            "this `if` has no `endif`",
	"‸{% if a %}{% if b %}{% else %}{% endif %}":     "this `if` has no `endif`",
	"{% if a %}{% endif %}‸{% endif %}":              "this `endif` belongs to no open block",
	"{% if a %}\r\n{% for b in c %}‸{% endif %}":     "comes before the end of the `for` of line 2, which needs `endfor`",
	"{% if a %}‸{% endfor %}":                        "does not belong to the `if` of line 1",
	"{% if a %}{% else %}‸{% elif b %}{% endif %}":   "does not belong to the `if`",
	"{% if a %}‸{% elseif b %}{% endif %}":           "write `elif`",
	"{% if a %}{% else ‸if b %}{% endif %}":          "write `elif`",
	"{% if a %}‸{% end if %}":                        "needs `endif`",
	"{% load_yaml as a %}‸{% endload_yaml %}":        "write `endload`",
	"‸{% trans %}{% endtrans %}":                     "has no tag `trans`",
	"{{ a['b']‸] }}":                                 "this `]` closes nothing",
	"{{ a‸} }":                                       "this `}` closes nothing",
	"{{ a(b[1‸)] }}":                                 "expected `]`, not `)`",
	"{{ a‸(b }}\nc: {{ d }}":                         "this `(` is never closed",
	"{% if ‸(a %}{% endif %}":                        "this `(` is never closed",
	"‸{{ a\n":                                        "this `{{` is never closed",
	"{{ a\n‸b: c\n":                                  "expected `}}`, not `b`",
	"{{ ‸'a }}":                                      "this string is never closed",
	"{{ ‸“a” }}":                                     "cannot stand inside a tag",
	"{% if a ‸&& b %}{% endif %}":                    "cannot stand inside a tag",
	"{% if a ‸= b %}{% endif %}":                     "expected `%}`, not `=`",
	"{% if ‸%}{% endif %}":                           "a value is missing",
	"{{ ‸}}":                                         "a value is missing",
	"{{ a | ‸}}":                                     "expected a name",
	"{{ [a ‸b] }}":                                   "expected `,` or `]`",
	"{{ [a ‸for a in b] }}":                          "expected `,` or `]`",
	"{% if ‸{{ a }} %}{% endif %}":                   "cannot stand inside another tag",
	`{{ ‸'C:\Users' }}`:                              "no valid escape",
	"echo $‸{#list[@]}":                              "no `#}` ends it",
	"‸{% raw %}{{ a }}":                              "has no `endraw`",
	"{% for a ‸of b %}{% endfor %}":                  "expected `in`",
	"{% set a‸['b'] = 1 %}":                          "expected `=`",
	"{% set ‸1 = 1 %}":                               "only a variable",
	"‸{% set a %}":                                   "has no `endset`",
	"{% import_yaml 'a' ‸%}":                         "expected `as`",
	"{% from 'a' import ‸_b %}":                      "underscore",
	"{% for a in b %}{% else %}‸{% break %}":         "outside a loop",
	"{% for ‸loop in a %}{% endfor %}":               "`loop` cannot",
	"{{ a(b=1, ‸c) }}":                               "out of order",
	"{{ a(b=1, ‸b=2) }}":                             "given twice",
	"{% macro a(b=1, ‸c) %}{% endmacro %}":           "needs a default",
	"‸{% call a %}{% endcall %}":                     "needs a call",
	"{{ a is odd ‸is even }}":                        "cannot be chained",
	"{% block a %}‸{% block a %}{% endblock %}":      "defined twice",
	"‸{% block a required %}b{% endblock %}":         "must be empty",
	"{% macro a(b, ‸b) %}{% endmacro %}":             "given twice",
	"{% macro a ‸%}{% endmacro %}":                   "expected `(`",
	"{% for a in b %}{% macro c() %}‸{% continue %}": "outside a loop",
}

func TestValidTemplatesParse(t *testing.T) {
	for _, text := range valid {
		if _, err := jinja.Parse([]byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAMistakeIsNamedAtItsPlace(t *testing.T) {
	for marked, says := range invalid {
		before, after, _ := strings.Cut(marked, "‸")
		_, err := jinja.Parse([]byte(before + after))
		mistake, ok := errors.AsType[*jinja.Error](err)
		if !ok || mistake.Offset != len(before) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %#v, want %q", marked, mistake, says)
		}
	}
}

func outline(text string, nodes []jinja.Node) (parts []string) {
	for _, n := range nodes {
		parts = append(parts, text[n.Start:n.End])
		for _, body := range n.Bodies {
			parts = append(parts, fmt.Sprint(outline(text, body)))
		}
	}
	return parts
}

func TestOutline(t *testing.T) {
	const text = "a \n{%- if b is c -%} d{# e #}{% else %}{{ f | g }}{% endif %}{% raw %}{{{% endraw %}{% do h %}"
	parsed, err := jinja.Parse([]byte(text))
	got := fmt.Sprint(outline(text, parsed.Body), parsed.Filters, parsed.Tests, len(parsed.Code), err)
	if want := "[a {%- if b is c -%} [d] [{{ f | g }}] {{ {% do h %}] [{g 46}] [{c 15}] 5 <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNestingIsBounded(t *testing.T) {
	for _, opener := range []string{"(", "[", "a(", "a[", "a|b(", "{a:", "a is b [", "1 }}{% if a %}{{ "} {
		if _, err := jinja.Parse([]byte("{{ " + strings.Repeat(opener, 1000))); !errors.Is(err, jinja.ErrTooDeep) {
			t.Errorf("%q: got %v", opener, err)
		}
	}
}

func TestOwnSyntax(t *testing.T) {
	for text, want := range map[string]bool{
		`#jinja2: {"variable_start_string": "<<"}`:                    true,
		"#!jinja|yaml\r\n#jinja2: {\"line_statement_prefix\": \"%\"}": true,
		`#jinja2: {"trim_blocks": true}`:                              false,
		`#jinja2: variable_start_string: "<<"`:                        false,
		"#!/bin/sh\n#jinja2: {\"line_statement_prefix\": \"%\"}":      false,
	} {
		if jinja.HasOwnSyntax([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

// FuzzParse holds that every text gives an outline in the order of the text, or a mistake inside it.
func FuzzParse(f *testing.F) {
	for _, text := range valid {
		f.Add(text)
	}
	for marked := range invalid {
		f.Add(strings.Replace(marked, "‸", "", 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := jinja.Parse([]byte(text))
		if mistake, ok := errors.AsType[*jinja.Error](err); err != nil && (!ok || mistake.Offset > len(text)) {
			t.Fatalf("got %#v", err)
		}
		end := 0
		var walk func(nodes []jinja.Node)
		walk = func(nodes []jinja.Node) {
			for _, n := range nodes {
				if n.Start < end || n.End <= n.Start || n.End > len(text) {
					t.Fatalf("after %d comes %+v", end, n)
				}
				end = n.End
				for _, body := range n.Bodies {
					walk(body)
				}
			}
		}
		walk(parsed.Body)
	})
}
