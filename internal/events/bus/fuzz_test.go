package bus

import (
	"strings"
	"testing"
)

func FuzzEventID(f *testing.F) {
	f.Add(strings.Repeat("0f", 16), uint64(7))
	names := newIDs(randomKey())
	f.Fuzz(func(t *testing.T, id string, number uint64) {
		position := position{number >> positionBits, number % (1 << positionBits)}
		if _, ok := names.decode(id); ok {
			t.Errorf("%q passes for an id of this run", id)
		}
		if got, ok := names.decode(names.encode(position)); !ok || got != position {
			t.Errorf("the position %d came back as %d", position, got)
		}
	})
}
