package value

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Str is Python's str(v), by which Salt compares values that are not text.
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case time.Time:
		return strings.TrimSuffix(v.Format("2006-01-02 15:04:05.000000"), ".000000")
	}
	return Repr(v)
}

// Repr is Python's repr(v).
func Repr(v any) string {
	var b strings.Builder
	writeRepr(&b, v)
	return b.String()
}

func writeRepr(b *strings.Builder, v any) {
	switch v := canonical(v).(type) {
	case nil:
		b.WriteString("None")
	case bool:
		if v {
			b.WriteString("True")
		} else {
			b.WriteString("False")
		}
	case float64:
		b.WriteString(floatRepr(v))
	case string:
		writeQuoted(b, []rune(v), unicode.IsPrint)
	case []byte:
		runes := make([]rune, len(v))
		for i, c := range v {
			runes[i] = rune(c)
		}
		b.WriteByte('b')
		writeQuoted(b, runes, func(r rune) bool { return r >= ' ' && r <= '~' })
	case time.Time:
		writeTime(b, v)
	case []any:
		writeItems(b, "[]", len(v), func(i int) { writeRepr(b, v[i]) })
	case *Map:
		writeItems(b, "{}", v.Len(), func(i int) {
			writeRepr(b, v.entries[i].Key)
			b.WriteString(": ")
			writeRepr(b, v.entries[i].Value)
		})
	default:
		fmt.Fprint(b, v)
	}
}

func writeItems(b *strings.Builder, brackets string, n int, item func(int)) {
	b.WriteByte(brackets[0])
	for i := range n {
		if i > 0 {
			b.WriteString(", ")
		}
		item(i)
	}
	b.WriteByte(brackets[1])
}

func writeTime(b *strings.Builder, t time.Time) {
	fields := []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
	for len(fields) > 5 && fields[len(fields)-1] == 0 {
		fields = fields[:len(fields)-1]
	}
	b.WriteString("datetime.datetime")
	writeItems(b, "()", len(fields), func(i int) { fmt.Fprint(b, fields[i]) })
}

var shortEscapes = map[rune]string{'\n': `\n`, '\r': `\r`, '\t': `\t`, '\\': `\\`}

func writeQuoted(b *strings.Builder, text []rune, printable func(rune) bool) {
	quote := '\''
	if slices.Contains(text, '\'') && !slices.Contains(text, '"') {
		quote = '"'
	}
	b.WriteRune(quote)
	for _, r := range text {
		switch {
		case r == quote:
			b.WriteString(`\` + string(r))
		case r != '\\' && printable(r):
			b.WriteRune(r)
		case shortEscapes[r] != "":
			b.WriteString(shortEscapes[r])
		case r <= 0xff:
			fmt.Fprintf(b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(b, `\u%04x`, r)
		default:
			fmt.Fprintf(b, `\U%08x`, r)
		}
	}
	b.WriteRune(quote)
}

func floatRepr(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+"))
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
