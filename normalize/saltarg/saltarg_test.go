package saltarg

import (
	"os"
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

// The file holds pairs of a text and what yamlify_arg of Salt 3007 made of it.
func TestValueAgreesWithSalt(t *testing.T) {
	recorded, err := os.ReadFile("testdata/yamlify_arg.json")
	if err != nil {
		t.Fatal(err)
	}
	pairs, err := value.ParseJSON(recorded)
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range pairs.([]any) {
		text, want := pair.([]any)[0].(string), pair.([]any)[1]
		if got := Value(text); !value.Equal(got, want) {
			t.Errorf("Value(%q) = %s, want %s", text, value.Repr(got), value.Repr(want))
		}
	}
}

func TestKeywordsAreSortedOut(t *testing.T) {
	args := []any{
		"5", "size=5", "a==b", "1x=2", "empty=", "größe.x-y=[1]", "two=li\nnes",
		value.NewMap(Marker, true, "text", "5"), value.NewMap("k", 1),
	}
	const keywords = `{'size': 5, 'empty': '', 'größe.x-y': [1], 'text': '5'}`
	const rest = `'a==b', '1x=2', 'two=li\nnes', {'k': 1}]`
	if arg, kwarg := Parse(args); value.Repr(arg) != "[5, "+rest || value.Repr(kwarg) != keywords {
		t.Errorf("Parse gave %s and %s", value.Repr(arg), value.Repr(kwarg))
	}
	if arg, kwarg := Split(args); value.Repr(arg) != "['5', "+rest || value.Repr(kwarg) != keywords {
		t.Errorf("Split gave %s and %s", value.Repr(arg), value.Repr(kwarg))
	}
}
