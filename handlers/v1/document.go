package v1

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/openapi"
)

// operations is the part of the OpenAPI document that requests are checked against, by path and method.
type operations map[string]map[string]*operation

type operation struct {
	Security   *[]any      `json:"security"`
	Parameters []parameter `json:"parameters"`
}

type parameter struct {
	Name     string `json:"name"`
	In       string `json:"in"`
	Required bool   `json:"required"`
	Schema   schema `json:"schema"`
}

type schema struct {
	Type  string  `json:"type"`
	Enum  []any   `json:"enum"`
	Items *schema `json:"items"`
	// Minimum and Maximum are set for every integer: openapi/gen sees to that.
	Minimum int `json:"minimum"`
	Maximum int `json:"maximum"`
}

func documentedOperations() (operations, error) {
	var doc struct {
		Paths operations `json:"paths"`
	}
	err := json.Unmarshal(openapi.Document, &doc)
	return doc.Paths, err
}

var echoParameter = regexp.MustCompile(`:(\w+)`)

func (all operations) find(route Route) (*operation, error) {
	found := all[echoParameter.ReplaceAllString(route.Path, "{$1}")][strings.ToLower(route.Method)]
	if found == nil {
		return nil, fmt.Errorf("%s %s is not in the OpenAPI document; run make generate", route.Method, route.Path)
	}
	found.Parameters = slices.DeleteFunc(found.Parameters, func(p parameter) bool { return p.In != "query" })
	return found, nil
}

func (o *operation) public() bool { return o.Security != nil && len(*o.Security) == 0 }

// checkQuery refuses a query that the operation does not document.
// A filter dropped in silence would give a wrong answer.
func (o *operation) checkQuery(next echo.HandlerFunc) echo.HandlerFunc {
	names := make([]string, len(o.Parameters))
	for i, p := range o.Parameters {
		names[i] = p.Name
	}
	return func(c echo.Context) error {
		given, err := url.ParseQuery(c.QueryString())
		if err != nil {
			return api.InvalidRequest.Errorf("the query is malformed: %w", err)
		}
		for name := range given {
			if !slices.Contains(names, name) {
				return unknownName("parameter", name, names)
			}
		}
		for _, p := range o.Parameters {
			if err := p.check(given[p.Name]); err != nil {
				return err
			}
		}
		return next(c)
	}
}

func (p parameter) check(values []string) error {
	each := p.Schema
	switch {
	case p.Required && len(values) == 0:
		return api.InvalidRequest.Errorf("the parameter %q is required", p.Name)
	case each.Items != nil:
		each = *each.Items
	case len(values) > 1:
		return api.InvalidRequest.Errorf("the parameter %q is given twice", p.Name)
	}
	for _, v := range values {
		if !utf8.ValidString(v) && p.Name != "path" { // Salt serves files whose names are not UTF-8.
			return api.InvalidRequest.Errorf("the parameter %q is not UTF-8", p.Name)
		}
		if each.Type == "string" && each.Enum != nil && !slices.Contains(each.Enum, any(v)) {
			return api.InvalidRequest.Errorf("the parameter %q must be one of %q, not %.80q", p.Name, each.Enum, v)
		}
		if each.Type == "integer" && v != "" && !each.inRange(v) {
			return api.InvalidRequest.Errorf("the parameter %q must be a whole number from %d to %d, not %.80q",
				p.Name, each.Minimum, each.Maximum, v)
		}
	}
	return nil
}

func (s schema) inRange(text string) bool {
	n, err := strconv.Atoi(text)
	return err == nil && n >= s.Minimum && n <= s.Maximum
}
