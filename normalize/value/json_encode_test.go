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
		text := strings.Repeat("a", shift) + strings.Repeat("\n<é\u2028😀\"", 20_000)
		want, err := json.Marshal(text)
		if err != nil || !bytes.Equal(value.JSON(text), want) {
			t.Errorf("shifted by %d, it differs from encoding/json's (%v)", shift, err)
		}
	}
}
