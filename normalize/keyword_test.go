package normalize_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
)

func TestTargetType(t *testing.T) {
	for keywords, want := range map[[3]string]string{
		{"", "", ""}:                     "",
		{"grain", "", ""}:                "grain",
		{"", "grain", ""}:                "grain",
		{"", "", "grain"}:                "grain",
		{"list", "list", "list"}:         "list",
		{"", "grain_pcre", "Grain-PCRE"}: "grain_pcre",
	} {
		if got, err := normalize.TargetType(keywords[0], keywords[1], keywords[2]); got != want || err != nil {
			t.Errorf("%q gives %q, %v", keywords, got, err)
		}
	}
}

func TestTargetTypeRefusesDisagreement(t *testing.T) {
	_, err := normalize.TargetType("", "glob", "grain")
	if !errors.Is(err, api.InvalidTarget) ||
		!strings.Contains(err.Error(), `expr_form is "glob" but match is "grain"`) {
		t.Fatalf("got %v", err)
	}
}
