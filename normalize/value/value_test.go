package value_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/normalize/value"
)

var moment = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

// The repr column is what Python 3.11 prints.
var forms = []struct {
	value      any
	json, repr string
}{
	{nil, `null`, `None`},
	{true, `true`, `True`},
	{int64(math.MinInt64), `-9223372036854775808`, `-9223372036854775808`},
	{uint64(math.MaxUint64), `18446744073709551615`, `18446744073709551615`},
	{2.0, `2.0`, `2.0`},
	{1e16, `1e+16`, `1e+16`},
	{0.00001, `1e-05`, `1e-05`},
	{math.NaN(), `{"$float":"NaN"}`, `nan`},
	{math.Inf(-1), `{"$float":"-Infinity"}`, `-inf`},
	{"it's\n\x00é\u200b", "\"it's\\n\\u0000é\u200b\"", `"it's\n\x00é\u200b"`},
	{`'"\`, `"'\"\\"`, `'\'"\\'`},
	{[]byte{0xff, 'a'}, `{"$bytes":"/2E="}`, `b'\xffa'`},
	{moment, `"2020-01-02T03:04:05.000000"`, `datetime.datetime(2020, 1, 2, 3, 4, 5)`},
	{[]any{int64(1), []any{}}, `[1,[]]`, `[1, []]`},
	{value.NewMap("b", nil, "a", value.NewMap()), `{"b":null,"a":{}}`, `{'b': None, 'a': {}}`},
	{value.NewMap(int64(80), "http", nil, true), `{"80":"http","null":true}`, `{80: 'http', None: True}`},
	{value.NewMap(int64(1), "a", "1", "b"), `{"$map":[[1,"a"],["1","b"]]}`, `{1: 'a', '1': 'b'}`},
}

func TestForms(t *testing.T) {
	for _, form := range forms {
		if got := string(value.JSON(form.value)); got != form.json {
			t.Errorf("JSON = %s, want %s", got, form.json)
		}
		if got := value.Repr(form.value); got != form.repr {
			t.Errorf("Repr = %s, want %s", got, form.repr)
		}
		if got, err := value.Unpack(value.Pack(form.value)); err != nil || !value.Equal(got, form.value) {
			t.Errorf("%s came back from msgpack as %s, %v", form.repr, value.Repr(got), err)
		}
	}
}

func TestUnpackReadsSaltsEncodings(t *testing.T) {
	for packed, want := range map[string]any{
		"c7184e32303230303130325430333a30343a30352e303030303030": moment,
		"c4026869":     "hi",
		"a2ff61":       []byte{0xff, 'a'},
		"ca40000000":   2.0,
		"cc80":         int64(128),
		"d64f92a16101": []any{"a", int64(1)},
		"d4016b":       "k",
		"8191a161c3":   value.NewMap([]any{"a"}, true),
	} {
		data, _ := hex.DecodeString(packed)
		if got, err := value.Unpack(data); err != nil || !value.Equal(got, want) {
			t.Errorf("%s = %s, %v; want %s", packed, value.Repr(got), err, value.Repr(want))
		}
	}
}

func TestUnpackRefusesBrokenData(t *testing.T) {
	for _, packed := range []string{
		"", "c1", "ddffffffff", "dbffffffff", "c9ffffffff4e", "0101", strings.Repeat("91", 2000) + "01",
	} {
		data, _ := hex.DecodeString(packed)
		if got, err := value.Unpack(data); err == nil {
			t.Errorf("%.20s gave %s", packed, value.Repr(got))
		}
	}
}

func TestParseJSON(t *testing.T) {
	for text, want := range map[string][2]string{ // strict, then Python's
		`[9007199254740993, 20270102015759174516, 1.0]`: {
			`[9007199254740993, '20270102015759174516', 1.0]`, `[9007199254740993, '20270102015759174516', 1.0]`,
		},
		`[NaN, -Infinity, "NaN \" NaN"]`: {"", `[nan, -inf, 'NaN " NaN']`},
		`{"a": 1, "b": 2, "a": 3}`:       {"", `{'a': 3, 'b': 2}`},
		`1e999`:                          {"", `inf`},
		`{"a": 1} 2`:                     {},
		`{"a": `:                         {},
		`[1,]`:                           {},
		``:                               {},
	} {
		for i, parse := range []func([]byte) (any, error){value.ParseJSON, value.ParsePythonJSON} {
			got, err := parse([]byte(text))
			if (err != nil) != (want[i] == "") || (err == nil && value.Repr(got) != want[i]) {
				t.Errorf("parser %d: %s = %s, %v; want %q", i, text, value.Repr(got), err, want[i])
			}
		}
	}
	for _, deep := range []string{strings.Repeat("[", 2000) + strings.Repeat("]", 2000), strings.Repeat("[", 1e6)} {
		if _, err := value.ParseJSON([]byte(deep)); !errors.Is(err, value.ErrTooDeep) {
			t.Errorf("deep nesting gave %v", err)
		}
	}
}

func TestCountJSON(t *testing.T) {
	for text, want := range map[string]int{`1`: 1, `[1, [2], {"a": 3}]`: 6, `["a,]}\",", "\\", 1]`: 4, `[[[[]]]]`: 5} {
		if got := value.CountJSON([]byte(text)); got != want {
			t.Errorf("%s has %d values, want %d", text, got, want)
		}
	}
}

func TestLargeMapsKeepOrderAndKeys(t *testing.T) {
	m := value.NewMap()
	for i := range 300 {
		m.Set(int64(i), i)
		m.Set(value.Str(i), -i)
	}
	clone := m.Clone()
	m.Delete("0")
	m.Set(int64(299), "last")
	if m.Has("0") || m.Get(int64(0)) != 0 || m.Get("299") != -299 || m.Entries()[597].Value != "last" {
		t.Errorf("the map holds %.200s", value.Repr(m))
	}
	if clone.Len() != 600 || clone.Get(int64(299)) != 299 {
		t.Error("the clone changed with its original")
	}
}

var forgedLengths = []string{
	"\xdb\x9a\x76\x2b\x3b\x81", "\x81\xa4body\xc6\xff\xff\xff\xb1short", "\xc9\xff\xff\xff\xf0\x4ex",
}

func TestAForgedLengthReservesNoMemory(t *testing.T) {
	for _, data := range forgedLengths {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := value.Unpack([]byte(data))
		_, streamErr := value.UnpackNext(msgpack.NewDecoder(strings.NewReader(data)))
		runtime.ReadMemStats(&after)
		if err == nil || streamErr == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%q took %d bytes, with the error %v", data, after.TotalAlloc-before.TotalAlloc, err)
		}
	}
}

func TestALongTextIsCopiedOnce(t *testing.T) {
	const size = 8 << 20
	data := value.Pack(strings.Repeat("x", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := value.Unpack(data)
	runtime.ReadMemStats(&after)
	if err != nil || after.TotalAlloc-before.TotalAlloc > size*3/2 {
		t.Errorf("it took %d bytes, with the error %v", after.TotalAlloc-before.TotalAlloc, err)
	}
}

func FuzzUnpack(f *testing.F) {
	for _, data := range forgedLengths {
		f.Add([]byte(data))
	}
	for _, form := range forms {
		f.Add(value.Pack(form.value))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := value.Unpack(data)
		if err != nil {
			return
		}
		if again, err := value.Unpack(value.Pack(v)); err != nil || !value.Equal(v, again) {
			t.Errorf("%s came back as %s, %v", value.Repr(v), value.Repr(again), err)
		}
		if text := value.JSON(v); !json.Valid(text) {
			t.Errorf("not JSON: %s", text)
		}
	})
}

var longInteger = regexp.MustCompile(`\d{19}`)

func FuzzParseJSON(f *testing.F) {
	f.Add([]byte(" {\"a\\\\\" :\t[ -0.5e1 ,true,{ } ,\"\\ud83d\\ude00\xff\",null\r\n] } "))
	for _, form := range forms {
		f.Add([]byte(form.json))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		lenient, lenientErr := value.ParsePythonJSON(text)
		v, err := value.ParseJSON(text)
		if err != nil {
			return
		}
		if !json.Valid(text) {
			t.Errorf("took %q", text)
		}
		var want, got any
		if json.Unmarshal(text, &want) == nil && !longInteger.Match(text) {
			if err := json.Unmarshal(value.JSON(v), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q is %v to encoding/json, and %v to us", text, want, got)
			}
		}
		if again, err := value.ParseJSON(value.JSON(v)); err != nil || !value.Equal(v, again) {
			t.Errorf("%q came back as %s, %v", text, value.Repr(again), err)
		}
		if lenientErr != nil || !value.Equal(v, lenient) {
			t.Errorf("the parsers disagree on %q: %s, %v", text, value.Repr(lenient), lenientErr)
		}
	})
}

func BenchmarkHighstate(b *testing.B) {
	states := value.NewMap()
	for i := range 600 {
		name := "/etc/app/" + value.Str(i) + ".conf"
		states.Append("file_|-"+name+"_|-"+name+"_|-managed", value.NewMap(
			"changes", value.NewMap(), "comment", "File "+name+" is in the correct state", "name", name, "result", true,
			"__sls__", "app.config", "__run_num__", i,
			"start_time", moment.Add(time.Duration(i)*time.Second).Format("15:04:05.000000"),
			"duration", 1.5, "__id__", name))
	}
	for name, format := range map[string]struct {
		data   []byte
		decode func([]byte) (any, error)
	}{"msgpack": {value.Pack(states), value.Unpack}, "JSON": {value.JSON(states), value.ParsePythonJSON}} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := format.decode(format.data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
