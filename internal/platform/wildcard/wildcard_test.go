package wildcard_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/platform/wildcard"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		whole, part   bool
	}{
		{"web1", "WEB1", true, true},
		{"web1", "web10", false, true},
		{"web*", "web", true, true},
		{"w*b*1", "web-b-1", true, true},
		{"ab*ba", "aba", false, false},
		{"web?", "web1", false, false},
		{"web ", "web1", false, true},
		{"", "web1", false, true},
	} {
		if whole, part := wildcard.Whole(c.pattern)(c.text), wildcard.Part(c.pattern)(c.text); whole != c.whole ||
			part != c.part {
			t.Errorf("%q fits all of %q: %t, and a part: %t", c.pattern, c.text, whole, part)
		}
	}
	if got := wildcard.Like(`Ü_A%\*`); got != `Ü\_a\%\\%` {
		t.Errorf("the pattern for LIKE is %s", got)
	}
}
