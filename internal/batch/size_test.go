package batch

import (
	"errors"
	"testing"

	"github.com/saltgate/saltgate/api"
)

func TestSize(t *testing.T) {
	for _, c := range []struct {
		text          string
		minions, want int
	}{
		{"3", 10, 3}, {" 3 ", 2, 3}, {"10%", 25, 2}, {"%10", 25, 2}, {"10%", 3, 1},
		{"12.5%", 16, 2}, {"1e30%", 7, 7},
		{"29%", 100, 28}, // 0.29 * 100 is just under 29, in Salt too.
	} {
		size, err := ParseSize(c.text)
		if err != nil || size.Of(c.minions) != c.want {
			t.Errorf("%q of %d = %d, %v; want %d", c.text, c.minions, size.Of(c.minions), err, c.want)
		}
	}
	for _, text := range []string{"", "0", "-1", "0%", "-5%", "two", "1.5", "nan%", "inf%", "%"} {
		if _, err := ParseSize(text); !errors.Is(err, api.InvalidRequest) {
			t.Errorf("ParseSize(%q) = %v, want an invalid request", text, err)
		}
	}
}
