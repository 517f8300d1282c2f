package v1

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/handlers/guard"
	"github.com/saltgate/saltgate/normalize/value"
)

// readBody decodes a JSON object into the struct that into points at, whatever the content type says.
// An empty body is an empty object. Unknown and repeated fields are refused, and so are absent required ones.
func readBody(c echo.Context, into any) error {
	limit := int64(api.MaxBodyBytes)
	if caller(c) == nil {
		limit = api.MaxLoginBodyBytes
	}
	body, err := guard.ReadBody(c.Request(), limit, caller(c) != nil)
	if err != nil {
		return err
	}
	if err := guard.HoldValues(c.Request(), value.CountJSON(body)); err != nil {
		return err
	}
	return decodeBody(body, into)
}

func decodeBody(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if len(body) == 0 {
		body = []byte("{}")
	}
	// encoding/json would replace bad bytes, and so change a command.
	if !utf8.Valid(body) {
		return api.InvalidRequest.Errorf("the body is not UTF-8")
	}
	parsed, err := value.ParseJSON(body)
	if err != nil {
		return api.InvalidRequest.Errorf("the body is not valid JSON: %w", err)
	}
	fields, ok := parsed.(*value.Map)
	if !ok {
		return api.InvalidRequest.Errorf("the body must be a JSON object")
	}
	if depth(fields) > api.MaxBodyDepth {
		return api.InvalidRequest.Errorf("the body is nested more than %d deep", api.MaxBodyDepth)
	}
	if err := checkFields(fields, reflect.TypeOf(into).Elem()); err != nil {
		return err
	}
	respelled, err := respellTimes(fields, reflect.TypeOf(into).Elem())
	if err != nil {
		return err
	}
	if respelled {
		body = value.JSON(fields)
	}
	dec := json.NewDecoder(bytes.NewReader(body))
	dec.UseNumber()
	err = dec.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return api.InvalidRequest.Errorf("the field %q takes %s, not this %s", field, typeName(wrong.Type), wrong.Value)
	}
	if err != nil {
		return api.InvalidRequest.Errorf("the body is not valid: %w", err)
	}
	return nil
}

func depth(v any) (deepest int) {
	switch v := v.(type) {
	case *value.Map:
		for _, inner := range v.All() {
			deepest = max(deepest, depth(inner))
		}
	case []any:
		for _, inner := range v {
			deepest = max(deepest, depth(inner))
		}
	}
	return deepest + 1
}

// checkFields compares names exactly, where encoding/json would ignore their case.
func checkFields(given *value.Map, into reflect.Type) error {
	var known, required []string
	for _, field := range reflect.VisibleFields(into) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		known = append(known, name)
		if options == "" {
			required = append(required, name)
		}
	}
	for name := range given.Named() {
		if !slices.Contains(known, name) {
			return unknownName("field", name, known)
		}
	}
	for _, name := range required {
		if given.Get(name) == nil {
			return api.InvalidRequest.Errorf("the field %q is required", name)
		}
	}
	return nil
}

// respellTimes rewrites the fields that hold a time in the one spelling that encoding/json
// reads, and tells if there were any.
func respellTimes(given *value.Map, into reflect.Type) (respelled bool, err error) {
	for _, field := range reflect.VisibleFields(into) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		isTime := field.Type == reflect.TypeFor[time.Time]() || field.Type == reflect.TypeFor[*time.Time]()
		if !isTime || given.Get(name) == nil {
			continue
		}
		t, err := parseTime(value.Str(given.Get(name)))
		if err != nil {
			return false, api.InvalidRequest.Errorf("the field %q %w", name, err)
		}
		given.Set(name, t.Format(time.RFC3339Nano))
		respelled = true
	}
	return respelled, nil
}

// unknownName refuses a name, and suggests the nearest known one.
func unknownName(kind, name string, known []string) error {
	name = name[:min(len(name), 80)]
	if len(known) == 0 {
		return api.InvalidRequest.Errorf("unknown %s %q; this route takes none", kind, name)
	}
	distance := func(other string) int { return levenshtein.ComputeDistance(strings.ToLower(name), other) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > (max(len(name), len(nearest))+1)/2 {
		return api.InvalidRequest.Errorf("unknown %s %q; the known ones are %s", kind, name, strings.Join(known, ", "))
	}
	return api.InvalidRequest.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
