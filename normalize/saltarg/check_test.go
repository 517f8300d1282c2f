package saltarg_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/saltarg"
)

func TestCheckRefusesOnlyCostlyText(t *testing.T) {
	list := func(items int) string { return "[" + strings.Repeat("a,", items) + "]" }
	for name, c := range map[string]struct {
		args    []any
		refused bool
	}{
		"a large pillar":      {[]any{"pillar=" + list(50_000)}, false},
		"a file's lines":      {[]any{strings.Repeat("a,b,c\n", 500_000)}, false},
		"shell commands":      {slices.Repeat([]any{"cd /tmp && ls *"}, 100), false},
		"one huge list":       {[]any{"x=" + list(500_000) + "\n"}, true},
		"many lists":          {slices.Repeat([]any{list(1000)}, 1000), true},
		"many nested aliases": {slices.Repeat([]any{"[&a [x], &b [*a, *a], [*b, *b]]"}, 5000), true},
	} {
		if err := saltarg.Check(c.args); errors.Is(err, api.TooLarge) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
