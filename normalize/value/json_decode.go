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
	count, inText := 1, false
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

type jsonParser struct {
	*json.Decoder
	python bool
}

func parseJSON(data []byte, python bool) (any, error) {
	p := jsonParser{json.NewDecoder(bytes.NewReader(data)), python}
	p.UseNumber()
	v, err := p.value(0)
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.Token(); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	return v, nil
}

func (p jsonParser) value(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		return p.number(string(token))
	case json.Delim:
		if token == '{' {
			return p.object(depth)
		}
		return p.array(depth)
	}
	return token, nil
}

func (p jsonParser) object(depth int) (any, error) {
	m := &Map{}
	for p.More() {
		key, err := p.Token()
		if err != nil {
			return nil, err
		}
		if !p.python && m.Has(key) {
			return nil, fmt.Errorf("the key %q is given twice", key)
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	_, err := p.Token()
	return m, err
}

func (p jsonParser) array(depth int) (any, error) {
	list := []any{}
	for p.More() {
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	_, err := p.Token()
	return list, err
}

func (p jsonParser) number(text string) (any, error) {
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
