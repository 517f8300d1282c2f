package main

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/handlers/guard"
)

// describeResponses adds the errors and headers that operations share, and gives answers that
// are not JSON their real types.
func describeResponses(doc *openapi3.T) {
	doc.Components.Headers = openapi3.Headers{
		"X-Request-Id":     header(openapi3.NewStringSchema(), "Finds the request in saltgate's log"),
		"WWW-Authenticate": header(openapi3.NewStringSchema(), "Always Bearer"),
		"Retry-After": header(openapi3.NewIntegerSchema().WithMin(1),
			"With 429 and 503: the seconds to wait before another try"),
	}
	for _, path := range doc.Paths.Map() {
		for method, operation := range path.Operations() {
			addCommonErrors(method, operation)
			for status, response := range operation.Responses.Map() {
				addCommonHeaders(status, response.Value)
				describeText(response.Value)
				if status == strconv.Itoa(http.StatusPartialContent) {
					response.Value.Content["multipart/byteranges"] = response.Value.Content["application/octet-stream"]
				}
				if method == http.MethodHead {
					response.Value.Content = nil // A generated client would try to decode a body that never comes.
				}
			}
		}
	}
}

func header(schema *openapi3.Schema, description string) *openapi3.HeaderRef {
	parameter := openapi3.Parameter{Description: description, Schema: schema.NewRef()}
	return &openapi3.HeaderRef{Value: &openapi3.Header{Parameter: parameter}}
}

// addCommonErrors leaves an error as it is if the operation's annotations describe it.
func addCommonErrors(method string, operation *openapi3.Operation) {
	public := operation.Security != nil
	common := map[int]string{
		http.StatusBadRequest:         "A parameter or a field is malformed, unknown, repeated or outside its limits",
		http.StatusForbidden:          "The caller lacks the right, or their address is not allowed",
		http.StatusServiceUnavailable: "The master or a store is out of reach. Nothing ran, so a retry is safe",
	}
	if !public {
		common[http.StatusUnauthorized] = "The token is absent, wrong, expired or revoked"
	}
	if method == http.MethodPost || method == http.MethodPut {
		common[http.StatusRequestEntityTooLarge] = "The body, or a part of it, is past a limit"
		common[http.StatusTooManyRequests] = "Too many requests at once. Nothing ran"
	}
	for status, description := range common {
		if operation.Responses.Status(status) == nil {
			response := openapi3.NewResponse().WithDescription(description).WithContent(problemContent())
			operation.AddResponse(status, response)
		}
	}
	if body := operation.RequestBody; body != nil {
		body.Value.Description += ". " + bodyLimits(public)
	}
}

func bodyLimits(public bool) string {
	if public {
		return fmt.Sprintf("The body may have %d KiB.", api.MaxLoginBodyBytes>>10)
	}
	return fmt.Sprintf("The body may have %d MiB, %d levels of nesting and %d values.",
		api.MaxBodyBytes>>20, api.MaxBodyDepth, guard.MaxValues)
}

func addCommonHeaders(status string, response *openapi3.Response) {
	names := []string{"X-Request-Id"}
	switch status {
	case strconv.Itoa(http.StatusUnauthorized):
		names = append(names, "WWW-Authenticate")
	case strconv.Itoa(http.StatusTooManyRequests), strconv.Itoa(http.StatusServiceUnavailable), "default":
		names = append(names, "Retry-After")
	}
	if response.Headers == nil {
		response.Headers = openapi3.Headers{}
	}
	for _, name := range names {
		response.Headers[name] = &openapi3.HeaderRef{Ref: "#/components/headers/" + name}
	}
}

// describeText makes an answer of a text type a string. Swagger 2.0 has one schema for all of an answer's types,
// and generated clients fail when they are told to read text as bytes or as an object.
func describeText(response *openapi3.Response) {
	for media, description := range map[string]string{
		"text/csv":          "A line of column names, and then a line for each item",
		"text/event-stream": "Server-sent events. The data of each is an Event, as JSON",
	} {
		if response.Content[media] != nil {
			schema := described(openapi3.NewStringSchema(), description)
			response.Content[media] = openapi3.NewMediaType().WithSchema(schema)
		}
	}
}
