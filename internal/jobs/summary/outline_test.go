package summary

import (
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAPreviewIsTheStartOfTheWholeValue(t *testing.T) {
	long, many := strings.Repeat("é\"", 500), slices.Repeat([]any{int64(1)}, 1000)
	for _, v := range []any{
		long, many, []any{}, []any{"a", long, "b"}, slices.Repeat([]any{[]any{}}, 1000), []any{value.NewMap(), nil, many},
		value.NewMap("a", value.NewMap("b", many), "c", long), value.NewMap("keys", slices.Repeat([]any{"web1"}, 1000)),
	} {
		whole, got := plainText(v), NewOutline(normalize.Load{}, normalize.Return{Value: v}).Preview
		if want := strings.ToValidUTF8(whole[:min(len(whole), previewBytes)], ""); got != want {
			t.Errorf("the preview is %q, want %q", got, want)
		}
		if cut := plainText(beginning(v, new(previewBytes))); len(cut) > 4*previewBytes {
			t.Errorf("%d bytes are encoded for %.20q", len(cut), whole)
		}
	}
}
