package value_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/value"
)

func TestALongTextIsEncodedAsAShortOneIs(t *testing.T) {
	for shift := range 12 { // Each character comes to lie across the end of a piece.
		text := strings.Repeat("a", shift) + strings.Repeat("\n<é\u2028😀\"", 30_000)
		want, err := json.Marshal(text)
		if err != nil || !bytes.Equal(value.JSON(text), want) {
			t.Errorf("shifted by %d, it differs from encoding/json's (%v)", shift, err)
		}
	}
}

func TestALargeValueIsTheSameInPiecesAndWhole(t *testing.T) {
	states := value.NewMap()
	for i := range 50_000 {
		states.Append(int64(i), value.NewMap("comment", "a <b>", "changes", []any{1.0, nil}))
	}
	large := []any{states, strings.Repeat("plain", 200_000), strings.Repeat("é\n", 200_000), []byte{0xff}}

	var written bytes.Buffer
	if err := value.WriteSpacedJSON(&written, large); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(written.Bytes(), value.SpacedJSON(large)) || written.Len() != value.SpacedJSONSize(large) {
		t.Errorf("%d bytes were announced, and the %d written differ", value.SpacedJSONSize(large), written.Len())
	}
	if fitted := value.FittedJSON(large); !bytes.Equal(fitted, value.JSON(large)) || cap(fitted) != len(fitted) {
		t.Errorf("the fitted JSON has %d bytes in a buffer of %d, or differs", len(fitted), cap(fitted))
	}
}
