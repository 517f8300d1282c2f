package saltyaml

import (
	"bytes"
	"fmt"
)

// Explain adds to the error of a text that is no YAML its likely cause, if that is one which an editor does not show.
func Explain(err error, text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		line, _, _ = bytes.Cut(line, []byte("#"))
		switch {
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Errorf("%w; line %d is indented with a tab, where YAML takes only spaces", err, number)
		case bytes.Contains(line, []byte("\u00a0")):
			return fmt.Errorf("%w; line %d has a no-break space, which YAML does not take for a space", err, number)
		}
	}
	return err
}
