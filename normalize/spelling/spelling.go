// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// maxSlips is the most by which two words may differ and still be near.
	maxSlips = 2
	// maxLength bounds the words that are compared, in bytes.
	maxLength = 256
)

// Slips counts the keys that were missed, added, mistyped or swapped, whatever their case.
// near is false if they are too many for so short a word.
func Slips(typed, meant string) (slips int, near bool) {
	if len(typed) > maxLength || len(meant) > maxLength {
		return 0, false
	}
	typed, meant = strings.ToLower(typed), strings.ToLower(meant)
	size := utf8.RuneCountInString(typed)
	allowed := min(maxSlips, max(size-1, 0)/2)
	if size == 2 {
		allowed = 1
	}
	if longer := utf8.RuneCountInString(meant) - size; max(longer, -longer) > allowed {
		return 0, false
	}
	slips = levenshtein.ComputeDistance(typed, meant)
	if slips == 2 && Swapped(typed, meant) {
		slips = 1
	}
	return slips, slips <= allowed
}

// Swapped reports whether two words differ only in the order of two neighbours.
func Swapped(typed, meant string) bool {
	a, b := []rune(typed), []rune(meant)
	for i := 0; i+1 < len(a) && len(a) == len(b); i++ {
		if a[i] != b[i] {
			a[i], a[i+1] = a[i+1], a[i]
			return slices.Equal(a, b)
		}
	}
	return false
}

// Nearest gives the first of the names that is nearest to what was typed, or "" if none is near.
func Nearest(typed string, names []string) string {
	if nearest := AllNearest(typed, names); len(nearest) > 0 {
		return nearest[0]
	}
	return ""
}

// AllNearest gives the names that are near to what was typed, and than which none is nearer.
func AllNearest(typed string, names []string) (nearest []string) {
	least := maxSlips
	for _, name := range names {
		switch slips, near := Slips(typed, name); {
		case !near:
		case slips < least:
			nearest, least = []string{name}, slips
		case slips == least:
			nearest = append(nearest, name)
		}
	}
	return nearest
}
