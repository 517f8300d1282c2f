package value

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// StampLayout is how Salt writes a time as text, as in an event's _stamp.
const StampLayout = "2006-01-02T15:04:05.000000"

// JSON encodes any value, and never fails. What JSON lacks is written so:
//
//	bytes that are not UTF-8    {"$bytes": "BASE64"}
//	NaN and the infinities      {"$float": "NaN"}, "Infinity", "-Infinity"
//	a datetime                  "2020-01-02T03:04:05.000000", as Salt keeps no zone
//	a key that is no string     its JSON as the key: "80", "true", "null"
//	tuple or clashing keys      {"$map": [[key, value], ...]}
//
// Integers keep every digit, and a whole float keeps its ".0".
func JSON(v any) json.RawMessage { return AppendJSON(nil, v) }

// MarshalJSON lets a Map stand in a struct that encoding/json writes.
func (m *Map) MarshalJSON() ([]byte, error) { return JSON(m), nil }

// AppendJSON appends JSON(v) to b. A json.RawMessage inside v is copied as it is.
func AppendJSON(b []byte, v any) []byte { return compact.appendValue(b, v) }

// SpacedJSON is JSON laid out as Python lays it out: a space after each comma and colon, and no escape for <, > or &.
// A json.RawMessage inside v is copied as it is, so it must be spaced already.
func SpacedJSON(v any) json.RawMessage { return spaced.appendValue(nil, v) }

// AppendSpacedJSON appends SpacedJSON(v) to b.
func AppendSpacedJSON(b []byte, v any) []byte { return spaced.appendValue(b, v) }

type layout struct {
	spaced bool
	// drain, if not nil, takes the buffer each time it has grown to a piece, so that the whole is never in memory.
	drain func(piece []byte)
}

var compact, spaced = layout{}, layout{spaced: true}

// pieceBytes is how much JSON is drained at once, and how much of a long text is escaped at once.
const pieceBytes = 256 << 10

// drained gives the buffer to go on with.
func (l layout) drained(b []byte) []byte {
	if l.drain == nil || len(b) < pieceBytes {
		return b
	}
	l.drain(b)
	return b[:0]
}

// separate appends a comma or a colon.
func (l layout) separate(b []byte, mark byte) []byte {
	if l.spaced {
		return append(b, mark, ' ')
	}
	return append(b, mark)
}

func (l layout) appendValue(b []byte, v any) []byte {
	b = l.drained(b)
	if texts, ok := v.([]string); ok {
		return l.appendTexts(b, texts)
	}
	switch v := canonical(v).(type) {
	case string:
		return l.appendText(b, v)
	case *Map:
		return l.appendMap(b, v)
	case []any:
		return l.appendList(b, v)
	case nil:
		return append(b, "null"...)
	case bool:
		return strconv.AppendBool(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case uint64:
		return strconv.AppendUint(b, v, 10)
	case float64:
		return l.appendFloat(b, v)
	case []byte:
		return l.appendText(b, string(v))
	case time.Time:
		return l.appendText(b, v.Format(StampLayout))
	case json.RawMessage:
		return append(b, v...)
	}
	panic(fmt.Sprintf("value: cannot encode a %T", v))
}

func (l layout) appendText(b []byte, s string) []byte {
	if len(s) <= pieceBytes && needsNoEscape(s) {
		b = append(b, '"')
		b = append(b, s...)
		return append(b, '"')
	}
	if !utf8.ValidString(s) {
		return l.appendMap(b, NewMap("$bytes", base64.StdEncoding.EncodeToString([]byte(s))))
	}
	if len(s) > pieceBytes {
		return l.appendLongText(b, s)
	}
	return l.appendEscaped(b, s)
}

func (l layout) appendEscaped(b []byte, s string) []byte {
	out := bytes.NewBuffer(b)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(!l.spaced)
	_ = encoder.Encode(s) // A string always encodes.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// appendLongText escapes valid UTF-8 piece by piece, as encoding/json would make several copies of the whole.
func (l layout) appendLongText(b []byte, s string) []byte {
	if l.drain == nil {
		b = slices.Grow(b, len(s))
	}
	b = append(b, '"')
	var quoted []byte
	for s != "" {
		end := min(len(s), pieceBytes)
		for end < len(s) && !utf8.RuneStart(s[end]) {
			end++
		}
		quoted = l.appendEscaped(quoted[:0], s[:end])
		b = l.drained(append(b, quoted[1:len(quoted)-1]...))
		s = s[end:]
	}
	return append(b, '"')
}

func needsNoEscape(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return false
		}
	}
	return true
}

func (l layout) appendFloat(b []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return l.appendMap(b, NewMap("$float", "NaN"))
	case math.IsInf(f, 1):
		return l.appendMap(b, NewMap("$float", "Infinity"))
	case math.IsInf(f, -1):
		return l.appendMap(b, NewMap("$float", "-Infinity"))
	}
	return append(b, floatRepr(f)...)
}

func (l layout) appendList(b []byte, list []any) []byte {
	b = append(b, '[')
	for i, item := range list {
		if i > 0 {
			b = l.separate(b, ',')
		}
		b = l.appendValue(b, item)
	}
	return append(b, ']')
}

// appendTexts makes room once, as a list of files or minions can be long.
func (l layout) appendTexts(b []byte, texts []string) []byte {
	size := 0
	for _, text := range texts {
		size += len(text) + len(`"", `)
	}
	b = append(slices.Grow(b, size+len("[]")), '[')
	for i, text := range texts {
		if i > 0 {
			b = l.separate(b, ',')
		}
		b = l.appendText(b, text)
	}
	return append(b, ']')
}

func (l layout) appendMap(b []byte, m *Map) []byte {
	if needsPairs(m) {
		pairs := make([]any, m.Len())
		for i, e := range m.entries {
			pairs[i] = []any{e.Key, e.Value}
		}
		m = NewMap("$map", pairs)
	}
	b = append(b, '{')
	for i, e := range m.Entries() {
		if i > 0 {
			b = l.separate(b, ',')
		}
		b = l.appendText(b, KeyText(e.Key))
		b = l.separate(b, ':')
		b = l.appendValue(b, e.Value)
	}
	return append(b, '}')
}

// KeyText is the text that stands for a map's key in JSON.
func KeyText(key any) string {
	switch key := key.(type) {
	case string:
		if utf8.ValidString(key) {
			return key
		}
	case time.Time:
		return key.Format(StampLayout)
	}
	return string(JSON(key))
}

// needsPairs reports whether a key is a tuple, or would clash with another once it is text.
func needsPairs(m *Map) bool {
	for _, e := range m.Entries() {
		switch e.Key.(type) {
		case string:
		case []any, *Map:
			return true
		default:
			if m.Has(KeyText(e.Key)) {
				return true
			}
		}
	}
	return false
}
