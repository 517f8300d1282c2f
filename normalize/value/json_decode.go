package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseJSON decodes one JSON document strictly: a key given twice is an error.
// An integer never passes through a float; beyond 64 bits it becomes a string, as it does in Salt.
func ParseJSON(data []byte) (any, error) {
	return parseJSON(data, false)
}

// ParsePythonJSON decodes what Python's json module reads and writes:
// NaN and Infinity are numbers, and the last of two equal keys wins.
func ParsePythonJSON(data []byte) (any, error) {
	if bytes.Contains(data, []byte("NaN")) || bytes.Contains(data, []byte("Infinity")) {
		data = stringOrConstant.ReplaceAllFunc(data, func(word []byte) []byte {
			if number, ok := constants[string(word)]; ok {
				return []byte(number)
			}
			return word
		})
	}
	return parseJSON(data, true)
}

// CountJSON tells, without decoding, how many values ParseJSON would build. Keys do not count, and an empty list
// or map counts twice. Brackets that are never closed do not count either, as MaxDepth bounds them.
func CountJSON(data []byte) int {
	count := 1
	inText := false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			inText = !inText
		case ',', ']', '}':
			if !inText {
				count++
			}
		}
	}
	return count
}

// Python's two constants are rewritten as numbers that no program prints, for encoding/json to pass on.
const nanNumber = "0e9999999"

var (
	stringOrConstant = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)
	constants        = map[string]string{"NaN": nanNumber, "Infinity": "1e9999"}
)

// jsonParser builds the values of a text that encoding/json has found valid. That package's own stream of tokens
// takes several times as long.
type jsonParser struct {
	rest   []byte
	python bool
}

func parseJSON(data []byte, python bool) (any, error) {
	if !json.Valid(data) {
		return nil, jsonMistake(data)
	}
	return (&jsonParser{data, python}).value(0)
}

func jsonMistake(data []byte) error {
	err := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage))
	switch {
	case err == nil:
		return errTrailing
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case strings.HasSuffix(err.Error(), "exceeded max depth"): // That limit of encoding/json has no error of its own.
		return ErrTooDeep
	}
	return err
}

// next skips to a value, a key or a closing bracket, and gives its first byte.
func (p *jsonParser) next() byte {
	for p.rest[0] <= ' ' || p.rest[0] == ',' || p.rest[0] == ':' {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *jsonParser) take(n int) (taken []byte) {
	taken, p.rest = p.rest[:n], p.rest[n:]
	return taken
}

func (p *jsonParser) value(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	switch p.next() {
	case '{':
		return p.object(depth)
	case '[':
		return p.array(depth)
	case '"':
		return p.text(), nil
	}
	end := bytes.IndexAny(p.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(p.rest)
	}
	switch word := string(p.take(end)); word {
	case "null":
		return nil, nil //nolint:nilnil // It is a value.
	case "true", "false":
		return word == "true", nil
	default:
		return p.number(word)
	}
}

func (p *jsonParser) text() string {
	end := 1
	escaped := false
	for ; p.rest[end] != '"'; end++ {
		if p.rest[end] == '\\' {
			end++
			escaped = true
		}
	}
	quoted := p.take(end + 1)
	if !escaped && utf8.Valid(quoted) {
		return string(quoted[1:end])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // It is valid.
	return text
}

func (p *jsonParser) object(depth int) (any, error) {
	m := &Map{}
	p.take(1)
	for p.next() != '}' {
		var key any = p.text()
		if !p.python && m.Has(key) {
			return nil, fmt.Errorf("the key %.80q is given twice", key)
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	p.take(1)
	return m, nil
}

func (p *jsonParser) array(depth int) (any, error) {
	list := []any{}
	p.take(1)
	for p.next() != ']' {
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	p.take(1)
	return list, nil
}

func (p *jsonParser) number(text string) (any, error) {
	if !strings.ContainsAny(text, ".eE") {
		return Integer(text), nil
	}
	if p.python && text == nanNumber {
		return math.NaN(), nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil && !p.python {
		return nil, fmt.Errorf("the number %.40s is out of range", text)
	}
	return f, nil
}

// Integer gives the value of a decimal integer. Beyond 64 bits it stays a string, as it does in Salt.
func Integer(digits string) any {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return n
	}
	return digits
}
