package main

import (
	"net/http"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oapi-codegen/oapi-codegen/v2/pkg/codegen"
)

// goClient generates the client. It changes doc.
func goClient(doc *openapi3.T) (string, error) {
	for name, schema := range doc.Components.Schemas {
		if !strings.HasSuffix(name, "Request") {
			for _, property := range schema.Value.Properties {
				keepRaw(property)
			}
		}
	}
	// The generator takes any media type with "json" in its name for one JSON document, and fails on the second line.
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			success := operation.Responses.Status(http.StatusOK)
			if success != nil && success.Value.Content["application/x-ndjson"] != nil {
				operation.Responses.Delete("default")
			}
		}
	}
	return codegen.Generate(doc, codegen.Configuration{
		PackageName: "client",
		Generate:    codegen.GenerateOptions{Client: true, Models: true},
		OutputOptions: codegen.OutputOptions{
			NameNormalizer:        string(codegen.NameNormalizerFunctionToCamelCaseWithInitialisms),
			AdditionalInitialisms: []string{"JID"},
			ResponseTypeSuffix:    "Reply",
		},
		Compatibility: codegen.CompatibilityOptions{AlwaysPrefixEnumValues: true},
	})
}

// keepRaw leaves a free-form value of an answer as JSON.
// Decoded as `any`, its large integers would pass through a float.
func keepRaw(property *openapi3.SchemaRef) {
	if property == nil || property.Ref != "" {
		return
	}
	schema := property.Value
	if schema.Type.IsEmpty() && len(schema.AllOf) == 0 {
		schema.Nullable = false
		schema.Extensions = map[string]any{"x-go-type": "json.RawMessage"}
	}
	keepRaw(schema.Items)
	keepRaw(schema.AdditionalProperties.Schema)
}
