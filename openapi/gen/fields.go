package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

var formats = map[string]string{"time.Time": "date-time", "int": "int64", "int64": "int64", "float64": "double"}

// describeFields adds what a field's Go type says and swag leaves out: a pointer or a free-form value is
// nullable unless it has the tag nullable:"false", a field without omitempty is required, and times and numbers
// have a format.
func describeFields(doc *openapi3.T) error {
	paths, err := filepath.Glob(typesDir + "/*.go")
	if err != nil {
		return err
	}
	structs := map[string]*ast.StructType{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				structs[spec.Name.Name], _ = spec.Type.(*ast.StructType)
			}
		}
	}
	for name, schema := range doc.Components.Schemas {
		describeStruct(schema.Value, structs[name], structs)
		slices.Sort(schema.Value.Required)
	}
	return nil
}

func describeStruct(schema *openapi3.Schema, declared *ast.StructType, structs map[string]*ast.StructType) {
	if declared == nil {
		return
	}
	for _, field := range declared.Fields.List {
		goType := types.ExprString(field.Type)
		if field.Tag == nil {
			describeStruct(schema, structs[goType], structs)
			continue
		}
		tag := tagOf(field)
		name, options, _ := strings.Cut(tag.Get("json"), ",")
		property := schema.Properties[name]
		if property == nil {
			continue
		}
		optional := options != ""
		if !optional && !slices.Contains(schema.Required, name) {
			schema.Required = append(schema.Required, name)
		}
		property = describeField(property, goType, optional)
		if tag.Get("nullable") == "false" {
			property.Value.Nullable = false
		}
		if property.Ref == "" {
			property.Value.Description = withJSONNames(property.Value.Description, declared)
		}
		schema.Properties[name] = property
	}
}

// subject finds the one or two Go names with which a field's comment begins.
var subject = regexp.MustCompile(`^[A-Z]\w*( and [A-Z]\w*)?`)

// withJSONNames makes a field's comment begin with the names that a client sees.
func withJSONNames(comment string, declared *ast.StructType) string {
	words := strings.Fields(subject.FindString(comment))
	for _, field := range declared.Fields.List {
		if field.Tag == nil {
			continue
		}
		if i := slices.Index(words, field.Names[0].Name); i >= 0 {
			name, _, _ := strings.Cut(tagOf(field).Get("json"), ",")
			words[i] = "`" + name + "`"
		}
	}
	return subject.ReplaceAllLiteralString(comment, strings.Join(words, " "))
}

func tagOf(field *ast.Field) reflect.StructTag {
	return reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
}

func describeField(property *openapi3.SchemaRef, goType string, optional bool) *openapi3.SchemaRef {
	goType, isPointer := strings.CutPrefix(goType, "*")
	nullable := isPointer && !optional
	if property.Ref != "" {
		if !nullable {
			return property
		}
		property = openapi3.NewSchemaRef("", &openapi3.Schema{AllOf: openapi3.SchemaRefs{property}})
	}
	schema := property.Value
	schema.Nullable = schema.Nullable || nullable
	if nullable && schema.Enum != nil {
		schema.Enum = append(schema.Enum, nil)
	}
	if format := formats[goType]; format != "" {
		schema.Format = format
	}
	if element, isList := strings.CutPrefix(goType, "[]"); isList && schema.Items != nil {
		schema.Items = describeField(schema.Items, element, false)
	}
	if element, isMap := strings.CutPrefix(goType, "map[string]"); isMap && schema.AdditionalProperties.Schema != nil {
		schema.AdditionalProperties.Schema = describeField(schema.AdditionalProperties.Schema, element, false)
	}
	if (goType == "json.RawMessage" || goType == "any") && schema.Type.IsEmpty() {
		schema.Nullable = true
	}
	return property
}
