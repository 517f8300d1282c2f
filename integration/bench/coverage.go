package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/handlers/saltapi"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi"
)

// coverage holds each method and path that a case of an endpoint has asked for. What only prepares a case is not in it.
type coverage struct{ requests sync.Map }

func (c *coverage) add(method, path string) {
	path, _, _ = strings.Cut(path, "?")
	c.requests.Store([2]string{method, path}, nil)
}

// lacks fails if no request matched one of some patterns of http.ServeMux.
func (c *coverage) lacks(patterns []string) error {
	mux, untried := http.NewServeMux(), map[string]bool{}
	for _, pattern := range patterns {
		mux.Handle(pattern, http.NotFoundHandler())
		untried[pattern] = true
	}
	for key := range c.requests.Range {
		request, _ := key.([2]string)
		_, pattern := mux.Handler(&http.Request{Method: request[0], URL: &url.URL{Path: request[1]}})
		delete(untried, pattern)
	}
	if len(untried) > 0 {
		return fmt.Errorf("these routes have no case: %s", strings.Join(slices.Sorted(maps.Keys(untried)), ", "))
	}
	return nil
}

// v1Patterns lists the operations of the OpenAPI document.
func v1Patterns() (patterns []string, err error) {
	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	err = json.Unmarshal(openapi.Document, &document)
	for path, operations := range document.Paths {
		for method := range operations {
			patterns = append(patterns, strings.ToUpper(method)+" "+path)
		}
	}
	return patterns, err
}

// dialectPatterns lists the routes of the salt-api dialect.
func dialectPatterns(ctx context.Context) (patterns []string, err error) {
	h, err := saltapi.New(ctx, saltapi.Options{
		Settings: value.NewMap("app", "index.html"), Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	for _, route := range h.Routes() {
		switch {
		case strings.HasSuffix(route, "/"):
			route += "{$}"
		case strings.HasSuffix(route, "/hook"), strings.HasSuffix(route, "/all_events"):
			route += "/"
		}
		patterns = append(patterns, route)
	}
	return patterns, h.Close()
}
