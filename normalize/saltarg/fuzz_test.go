package saltarg_test

import (
	"testing"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzArgument(f *testing.F) {
	for _, seed := range []string{"pillar={a: [1, ~]}", "a==b", "1_000", "[a] # b", "0x1f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		positional, keywords := saltarg.Parse([]any{text})
		if len(positional)+keywords.Len() != 1 {
			t.Errorf("%q became %v and %s", text, positional, value.Repr(keywords))
		}
		value.Pack([]any{positional, keywords}) // It panics on what cannot be sent to the master.
		if kept, _ := saltarg.Split([]any{text}); len(kept) != len(positional) || len(kept) == 1 && kept[0] != text {
			t.Errorf("a minion would get %q as %q", text, kept)
		}
	})
}
