package normalize_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestWhichResultsAreTheSame(t *testing.T) {
	state := func(fields string) string { return `{"cmd_|-a_|-ls_|-run": {"result": true, ` + fields + `}}` }
	command := func(pid, out string) string { return `{"pid": ` + pid + `, "retcode": 0, "stdout": "` + out + `"}` }
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a": 1, "b": [2]}`, `{"b": [2], "a": 1}`, true},
		{
			state(`"duration": 1.5, "start_time": "10:00", "__run_num__": 0`),
			state(`"duration": 7, "start_time": "10:01", "__run_num__": 3`), true,
		},
		{state(`"changes": ` + command("1", "x")), state(`"changes": ` + command("2", "x")), true},
		{`{"state.apply": ` + state(`"duration": 1`) + `}`, `{"state.apply": ` + state(`"duration": 2`) + `}`, true},
		{command("1", "x"), command("2", "x"), true},
		{command("1", "x"), command("1", "y"), false},
		{state(`"comment": "a"`), state(`"comment": "b"`), false},
		{state(`"changes": {"duration": 1}`), state(`"changes": {"duration": 2}`), false},
		{`{"duration": 1}`, `{"duration": 2}`, false},
		{`{"pid": 1}`, `{"pid": 2}`, false},
		{`[1, 2]`, `[2, 1]`, false},
		{`["ab", "c"]`, `["a", "bc"]`, false},
		{`[[1], 2]`, `[[1, 2]]`, false},
		{`1`, `"1"`, false},
		{`1`, `true`, false},
		{`1.5`, `2.5`, false},
		{`null`, `false`, false},
		{`{}`, `[]`, false},
	} {
		a, errA := value.ParseJSON([]byte(c.a))
		b, errB := value.ParseJSON([]byte(c.b))
		if errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		one := normalize.Return{Minion: "a", Value: a, Retcode: int64(0)}
		other := normalize.Return{Minion: "b", Value: b}
		if same := one.ResultHash() == other.ResultHash(); same != c.same {
			t.Errorf("%s and %s: the same is %v", c.a, c.b, same)
		}
	}
	for _, other := range []normalize.Return{{Retcode: int64(1)}, {Lost: true}} {
		if other.ResultHash() == (normalize.Return{}).ResultHash() {
			t.Errorf("%+v is the same as an empty return", other)
		}
	}
}

// The index groups returns by stored hashes, so those of a later release must be the same.
func TestResultHashesStay(t *testing.T) {
	result := parseMap(t, `{"cmd_|-b_|-ls_|-run": {"result": true, "duration": 1.5, "changes": {"pid": 1, `+
		`"retcode": 0, "stdout": "x"}}, "a": [null, 2.5, "é", -3]}`)
	result.Set(int64(80), []byte{0xff})
	result.Set("80", false)
	got := fmt.Sprintf("%x", normalize.Return{Value: result}.ResultHash())
	if got != "c85154d488b9639954169334596d67d7598db8c6f38ebfb8d269fe0694f299fb" {
		t.Errorf("the hash is %s", got)
	}
	long := strings.Repeat("abc", 10_000)
	encoded := append(binary.AppendUvarint([]byte("[fi\x00s"), uint64(len(long))), long+"]"...)
	if (normalize.Return{Value: long}).ResultHash() != sha256.Sum256(encoded) {
		t.Error("a long text has another hash")
	}
}
