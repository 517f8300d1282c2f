package batch_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/batch"
)

func FuzzSize(f *testing.F) {
	f.Add("12.5%", uint16(40))
	f.Add(" 3", uint16(0))
	f.Fuzz(func(t *testing.T, text string, minions uint16) {
		if size, err := batch.ParseSize(text); err == nil && size.Of(int(minions)) < 1 {
			t.Errorf("a batch of %q would never end", text)
		}
	})
}
