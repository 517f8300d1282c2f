package jobs

import (
	"errors"
	"testing"

	"github.com/saltgate/saltgate/api"
)

func TestBatchSize(t *testing.T) {
	for _, c := range []struct {
		text          string
		minions, want int
	}{
		{"3", 10, 3}, {" 3 ", 2, 3}, {"10%", 25, 2}, {"%10", 25, 2}, {"10%", 3, 1},
		{"12.5%", 16, 2}, {"1e30%", 7, 7},
		{"29%", 100, 28}, // 0.29 * 100 is just under 29, in Salt too.
	} {
		size, err := ParseBatchSize(c.text)
		if err != nil || size.Of(c.minions) != c.want {
			t.Errorf("%q of %d = %d, %v; want %d", c.text, c.minions, size.Of(c.minions), err, c.want)
		}
	}
	for _, text := range []string{"", "0", "-1", "0%", "-5%", "two", "1.5", "nan%", "inf%", "%"} {
		if _, err := ParseBatchSize(text); !errors.Is(err, api.InvalidRequest) {
			t.Errorf("ParseBatchSize(%q) = %v, want an invalid request", text, err)
		}
	}
}

func FuzzBatchSize(f *testing.F) {
	f.Add("12.5%", uint16(40))
	f.Add(" 3", uint16(0))
	f.Fuzz(func(t *testing.T, text string, minions uint16) {
		if size, err := ParseBatchSize(text); err == nil && size.Of(int(minions)) < 1 {
			t.Errorf("a batch of %q would never end", text)
		}
	})
}
