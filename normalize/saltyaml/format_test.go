package saltyaml_test

import (
	"encoding/json"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestFormatLaysOutAsSaltDoes(t *testing.T) {
	got, err := saltyaml.Format(value.NewMap("return", []any{value.NewMap(
		"token", "5c35018e", "kwargs", value.NewMap(), "raw", json.RawMessage(`{"n":1}`), "bytes", []byte{0xff},
		"args", []any{
			"yes", "1:20", "a\nb", "grüße", 1e20, 2.0, math.Inf(-1), nil,
			[]any{[]any{1, 2}}, "", "2020-01-01", "20270102031354587825",
		},
	)}))
	want := `return:
- args:
  - 'yes'
  - '1:20'
  - "a\nb"
  - grüße
  - 1.0e+20
  - 2.0
  - -.inf
  - null
  - - - 1
      - 2
  - ''
  - '2020-01-01'
  - '20270102031354587825'
  bytes: !!binary /w==
  kwargs: {}
  raw:
    n: 1
  token: 5c35018e
`
	if err != nil || string(got) != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}

func TestFormatIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+:.,#&*!|>'"%@\[\]{}?~=<0-9a-fxonyNO_ \t\n]{0,6}`))
		data := value.NewMap(text.Draw(t, "key"), []any{
			text.Draw(t, "text"), rapid.Float64().Draw(t, "float"), rapid.Int64().Draw(t, "int"),
			rapid.Bool().Draw(t, "bool"),
		})
		written, err := saltyaml.Format(data)
		if err != nil {
			t.Fatal(err)
		}
		if read, err := saltyaml.Parse(written); err != nil || !value.Equal(read, data) {
			t.Fatalf("%s became\n%s and was read as %s, %v", value.Repr(data), written, value.Repr(read), err)
		}
	})
}
