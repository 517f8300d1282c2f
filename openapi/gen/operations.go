package main

import (
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	bearer       = "bearer"
	problemMedia = "application/problem+json"
)

// describeOperations adds what holds for every operation, and what Swagger 2.0 cannot say:
// the bearer scheme, the server's URL, and errors as problems.
func describeOperations(doc *openapi3.T) {
	doc.Servers = openapi3.Servers{{URL: "/api/v1"}}
	doc.Components.SecuritySchemes = openapi3.SecuritySchemes{bearer: {Value: openapi3.NewJWTSecurityScheme()}}
	doc.Security = openapi3.SecurityRequirements{{bearer: {}}}
	for name, schema := range doc.Components.Schemas {
		endRecursion(name, schema.Value)
		delete(schema.Value.Extensions, "x-enum-comments")
	}
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			describeOperation(operation)
		}
	}
}

// endRecursion gives an example to a list of the schema's own kind.
// OpenAPI Generator would else make one up, without end.
func endRecursion(name string, schema *openapi3.Schema) {
	for _, property := range schema.Properties {
		if list := property.Value; list != nil && list.Items != nil && list.Items.Ref == "#/components/schemas/"+name {
			list.Example = []any{}
		}
	}
}

func describeOperation(operation *openapi3.Operation) {
	if operation.Extensions["x-public"] == true {
		operation.Security = &openapi3.SecurityRequirements{}
	}
	delete(operation.Extensions, "x-public")
	delete(operation.Extensions, "x-codegen-request-body-name")
	if body := operation.RequestBody; body != nil {
		body.Value.Extensions = nil
	}
	for code, response := range operation.Responses.Map() {
		if status, _ := strconv.Atoi(code); status >= 400 {
			response.Value.Content = problemContent()
		}
	}
	other := openapi3.NewResponse().WithDescription("An error. Its `code` names the kind.")
	other = other.WithContent(problemContent())
	operation.Responses.Set("default", &openapi3.ResponseRef{Value: other})
}

func problemContent() openapi3.Content {
	problem := openapi3.NewSchemaRef("#/components/schemas/Problem", nil)
	return openapi3.NewContentWithSchemaRef(problem, []string{problemMedia})
}
