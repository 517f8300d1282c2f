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
	text, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	if doc, err = openapi3.NewLoader().LoadFromData(text); err != nil {
		return err
	}
	if err := doc.Validate(context.Background()); err != nil {
		return fmt.Errorf("the document is not valid: %w", err)
	}
	client, err := goClient(doc)
	if err != nil {
		return fmt.Errorf("generating the client: %w", err)
	}
	if err := os.WriteFile("openapi.json", append(text, '\n'), 0o644); err != nil {
		return err
	}
	return os.WriteFile("client/client.gen.go", []byte(client), 0o644)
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
