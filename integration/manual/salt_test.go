//go:build salt

package manual_test

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestExamplesOnSalt(t *testing.T) {
	for _, p := range readPages(t) {
		if slices.ContainsFunc(p.blocks, func(b block) bool { return b.has("needs Salt") }) {
			t.Run(filepath.Base(p.path), func(t *testing.T) { follow(t, p, true) })
		}
	}
}
