// Command gen writes openapi.json and the Go client. It runs in the openapi folder.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/swaggo/swag"
)

const (
	handlersDir = "../handlers/v1"
	typesDir    = "../api"
)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	doc, err := readAnnotations()
	if err != nil {
		return fmt.Errorf("reading the annotations: %w", err)
	}
	if err := describeFields(doc); err != nil {
		return fmt.Errorf("reading the types: %w", err)
	}
	describeOperations(doc)
	// The Go client is a released package, so it is made before the steps below. They would rename its constants,
	// and move errors out of its ApplicationproblemJSONDefault fields.
	if err := writeClient(doc); err != nil {
		return fmt.Errorf("generating the client: %w", err)
	}
	dropGoNames(doc)
	describeResponses(doc)
	describeBodies(doc)
	if err := describeParameters(doc); err != nil {
		return err
	}
	return writeDocument(doc)
}

func writeClient(doc *openapi3.T) error {
	copied, err := validCopy(doc)
	if err != nil {
		return err
	}
	client, err := goClient(copied)
	if err != nil {
		return err
	}
	return os.WriteFile("client/client.gen.go", []byte(client), 0o644)
}

func writeDocument(doc *openapi3.T) error {
	if _, err := validCopy(doc); err != nil {
		return err
	}
	text, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile("openapi.json", append(text, '\n'), 0o644)
}

// validCopy reads the document as a client would, which also resolves its references.
func validCopy(doc *openapi3.T) (*openapi3.T, error) {
	text, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	copied, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, err
	}
	if err := copied.Validate(context.Background()); err != nil {
		return nil, fmt.Errorf("the document is not valid: %w", err)
	}
	return copied, nil
}

// dropGoNames lets each generator name the members of an enum after their values.
func dropGoNames(doc *openapi3.T) {
	for _, schema := range doc.Components.Schemas {
		delete(schema.Value.Extensions, "x-enum-varnames")
	}
}

// readAnnotations runs swag, which writes Swagger 2.0, and converts its document.
func readAnnotations() (*openapi3.T, error) {
	parser := swag.New(
		swag.SetUseStructName(true),
		swag.SetCollectionFormat("multi"),
		swag.SetStrict(true),
		swag.SetOverrides(map[string]string{"encoding/json.RawMessage": "any", "json.RawMessage": "any"}),
		swag.SetDebugger(log.New(io.Discard, "", 0)),
	)
	if err := parser.ParseAPIMultiSearchDir([]string{handlersDir, typesDir}, "v1.go", 0); err != nil {
		return nil, err
	}
	text, err := json.Marshal(parser.GetSwagger())
	if err != nil {
		return nil, err
	}
	var swagger openapi2.T
	if err := json.Unmarshal(text, &swagger); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3(&swagger)
}
