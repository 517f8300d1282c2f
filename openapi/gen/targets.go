package main

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/saltgate/saltgate/normalize/target"
)

func targetLimits() string {
	return fmt.Sprintf("A list or a compound may have %d MiB, and any other target %d KiB.",
		target.MaxLength>>20, target.MaxPatternLength>>10)
}

func targetTypeNames() string {
	return "The types are " + strings.Join(target.Types, ", ") + ", in any letter case."
}

// targetTypePattern matches the types in each spelling that target.Spelling takes. An enum would refuse `Grain-PCRE`,
// and a pattern in JSON Schema has no flag for ignoring case.
func targetTypePattern() string {
	var names []string
	for _, name := range target.Types {
		var pattern strings.Builder
		for _, letter := range name {
			if letter == '_' {
				pattern.WriteString("[_-]")
			} else {
				fmt.Fprintf(&pattern, "[%c%c]", letter, unicode.ToUpper(letter))
			}
		}
		names = append(names, pattern.String())
	}
	return "^(" + strings.Join(names, "|") + ")?$"
}
