package main

import (
	"fmt"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
)

const (
	notBlank = `\S`
	// oneLine is a text without control characters that is not all spaces.
	oneLine = `^ *[^\x00-\x20\x7f-\x9f][^\x00-\x1f\x7f-\x9f]*$`
	// countOrPercentage is a whole number above zero, or any number above zero with a percent sign.
	countOrPercentage = `^(0*[1-9][0-9]*|(0*[1-9][0-9]*(\.[0-9]*)?|0*\.0*[1-9][0-9]*)%)$`
)

// describeBodies adds the rules that the server holds request bodies to. TestDocumentHasTheServersRules tries them.
func describeBodies(doc *openapi3.T) {
	schemas := doc.Components.Schemas
	for name, schema := range schemas {
		if !strings.HasSuffix(name, "Request") {
			continue
		}
		schema.Value.WithoutAdditionalProperties()
		for _, property := range schema.Value.Properties {
			if property.Ref == "" {
				property.Value.Nullable = false
			}
		}
	}
	describeTarget(schemas["PreviewRequest"].Value)
	describeJob(schemas["JobRequest"].Value)
	describeKinds(schemas["JobRequest"].Value)
	describeRollout(schemas["RolloutRequest"].Value)
	describeToken(schemas["TokenRequest"].Value)
	describeArguments(schemas["ArgumentsRequest"].Value)
	field(schemas["KeyRequest"].Value, "fingerprint").WithMinLength(1)
}

func describeTarget(request *openapi3.Schema) {
	text := openapi3.NewStringSchema().WithMinLength(1).WithMaxLength(target.MaxLength)
	list := listOf(openapi3.NewSchema()).WithMinItems(1)
	tgt := field(request, "tgt")
	takes(tgt, either(text, list))
	described(tgt, targetLimits())
	for _, keyword := range []string{"tgt_type", "expr_form", "match"} {
		field(request, keyword).WithPattern(targetTypePattern())
	}
	described(field(request, "tgt_type"), targetTypeNames())
	field(request, "delimiter").WithMinLength(1)
}

func describeJob(request *openapi3.Schema) {
	describeTarget(request)
	name := openapi3.NewStringSchema().WithPattern(notBlank)
	takes(field(request, "fun"), either(name, listOf(name).WithMinItems(1)))
	takes(field(request, "arg"), listOf(openapi3.NewSchema()))
	takes(field(request, "kwarg"), openapi3.NewObjectSchema())
	takes(field(request, "metadata"), openapi3.NewObjectSchema())
	described(field(request, "metadata"), fmt.Sprintf("It may have %d KiB as JSON.", api.MaxMetadataBytes>>10))
	field(request, "timeout").WithMin(api.MinJobTimeout.Seconds()).WithMax(api.MaxJobTimeout.Seconds())
}

// describeKinds says which fields go with which kind of job.
func describeKinds(request *openapi3.Schema) {
	local := withKind(api.KindLocal).WithRequired([]string{"tgt"})
	onMaster := withKind(api.KindRunner, api.KindWheel).WithRequired([]string{"kind"})
	onMaster.WithProperty("fun", openapi3.NewStringSchema())
	onlyLocal := []string{"tgt", "tgt_type", "expr_form", "match", "delimiter", "metadata"}
	anyOnlyLocal := either()
	for _, name := range onlyLocal {
		anyOnlyLocal.AnyOf = append(anyOnlyLocal.AnyOf, openapi3.NewSchema().WithRequired([]string{name}).NewRef())
	}
	onMaster.Not = anyOnlyLocal.NewRef()
	takes(request, either(local, onMaster))
	names := strings.Join(onlyLocal, ", ")
	described(request, "A local job needs tgt. A runner or wheel job has one fun, and none of "+names+".")
}

func describeRollout(request *openapi3.Schema) {
	describeJob(request)
	request.Required = append(request.Required, "tgt")
	takes(request, withKind(api.KindLocal))
	described(request, "The kind of a rollout can only be local.")
	count := openapi3.NewIntegerSchema().WithMin(1)
	text := openapi3.NewStringSchema().WithPattern(countOrPercentage)
	takes(field(request, "batch_size"), either(count, text))
	field(request, "pause").WithMin(0).WithMax(api.MaxRolloutPause.Seconds())
	field(request, "failure_limit").WithMin(0)
}

func describeToken(request *openapi3.Schema) {
	field(request, "name").WithMinLength(1).WithMaxLength(api.MaxTokenNameLength).WithPattern(oneLine)
	days := api.MaxTokenLife.Hours() / 24
	described(field(request, "expires_at"), fmt.Sprintf("It must lie within the next %.0f days.", days))
}

func describeArguments(request *openapi3.Schema) {
	words := field(request, "words").WithMaxItems(api.MaxWords)
	words.Items.Value.WithMaxLength(api.MaxWordsBytes)
	described(words, fmt.Sprintf("They may have %d KiB in all.", api.MaxWordsBytes>>10))
}

// takes holds a value to a shape. It says so with two "not"s, which validators heed and generators pass over.
// A generator would else demand a wrapper class, where a program can now pass a plain string or map.
func takes(schema, shape *openapi3.Schema) {
	otherShapes := &openapi3.Schema{Not: shape.NewRef()}
	schema.Not = otherShapes.NewRef()
}

func either(shapes ...*openapi3.Schema) *openapi3.Schema {
	return withoutClass(openapi3.NewAnyOfSchema(shapes...))
}

// withoutClass keeps OpenAPI Generator from writing a class for a shape, which nothing would use.
func withoutClass(shape *openapi3.Schema) *openapi3.Schema {
	shape.Extensions = map[string]any{"x-internal": true}
	return shape
}

// withKind is a request whose kind, if it has one, is among these.
func withKind(kinds ...api.JobKind) *openapi3.Schema {
	kind := openapi3.NewStringSchema()
	for _, k := range kinds {
		kind.Enum = append(kind.Enum, string(k))
	}
	return withoutClass(openapi3.NewObjectSchema().WithProperty("kind", kind))
}

func field(request *openapi3.Schema, name string) *openapi3.Schema {
	return request.Properties[name].Value
}

func listOf(item *openapi3.Schema) *openapi3.Schema {
	return openapi3.NewArraySchema().WithItems(item)
}

// described adds a sentence to a schema's description, for a rule that JSON Schema has no keyword for.
func described(schema *openapi3.Schema, sentence string) *openapi3.Schema {
	schema.Description = strings.TrimSpace(schema.Description + " " + sentence)
	return schema
}
