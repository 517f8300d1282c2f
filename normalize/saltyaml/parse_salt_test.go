//go:build salt

package saltyaml_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

const saltLoader = `
import json, sys
import salt.utils.yaml

def read(text: str) -> str:
    try:
        return repr(salt.utils.yaml.safe_load(text))
    except Exception:
        return "refused"

json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
`

// numberLike makes short scalars of the pieces that numbers are made of.
func numberLike(count int) []string {
	pieces := strings.Fields("0 0 1 7 9 59 60 _ . : - + e E x b o f inf .nan")
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, count)
	for i := range texts {
		texts[i] = "a: "
		for range 1 + random.IntN(6) {
			texts[i] += pieces[random.IntN(len(pieces))]
		}
	}
	return texts
}

func TestParseAgreesWithSalt(t *testing.T) {
	texts := slices.Concat(slices.Collect(maps.Keys(readings)), slices.Collect(maps.Keys(refusals)), numberLike(20000))
	python := salttest.Python(t.Context(), "-c", saltLoader)
	python.Stdin = bytes.NewReader(value.JSON(texts))
	printed, err := python.Output()
	testkit.Check(t, err)
	var salts []string
	testkit.Check(t, json.Unmarshal(printed, &salts))
	for i, text := range texts {
		ours := "refused"
		if v, err := saltyaml.Parse([]byte(text)); err == nil {
			ours = value.Repr(v)
		}
		if ours != salts[i] {
			t.Errorf("%q is %s here and %s in Salt", text, ours, salts[i])
		}
	}
}
