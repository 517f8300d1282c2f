package store

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// escapeMark starts two hexadecimal digits that stand for a byte which PostgreSQL's text cannot hold: a NUL,
// one that is not UTF-8, or the mark itself. Valid UTF-8 keeps its order.
const escapeMark = 1

func escape(text string) string {
	if strings.IndexByte(text, 0) < 0 && strings.IndexByte(text, escapeMark) < 0 && utf8.ValidString(text) {
		return text
	}
	var escaped []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r <= escapeMark || r == utf8.RuneError && size == 1 {
			escaped = hex.AppendEncode(append(escaped, escapeMark), []byte{text[0]})
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}

func unescape(text []byte) (plain []byte) {
	for {
		before, after, found := bytes.Cut(text, []byte{escapeMark})
		plain = append(plain, before...)
		if !found {
			return plain
		}
		digits := after[:min(2, len(after))]
		plain, _ = hex.AppendDecode(plain, digits) // Only escape writes the mark.
		text = after[len(digits):]
	}
}

func escapeAll(args []any) []any {
	for i, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.String {
			if escaped := escape(v.String()); escaped != v.String() {
				return slices.Concat(args[:i], []any{escaped}, escapeAll(args[i+1:]))
			}
		}
	}
	return args
}

// textRow is a row whose text is unescaped as it is scanned.
type textRow struct{ pgx.Rows }

func (r textRow) Scan(dest ...any) error {
	if err := r.Rows.Scan(dest...); err != nil {
		return err
	}
	fields := r.FieldDescriptions()
	for i, raw := range r.RawValues() {
		if fields[i].DataTypeOID == pgtype.TextOID && bytes.IndexByte(raw, escapeMark) >= 0 {
			if err := r.Conn().TypeMap().Scan(pgtype.TextOID, fields[i].Format, unescape(raw), dest[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func eachRow(rows pgx.Rows, fn func(Scanner) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := fn(textRow{rows}); err != nil {
			return err
		}
	}
	return rows.Err()
}
