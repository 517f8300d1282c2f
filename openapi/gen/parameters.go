package main

import (
	"fmt"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// describeParameters adds the rules that the services hold parameters to. TestDocumentHasTheServersRules tries them.
// Enums and the ranges of integers are in the annotations instead, as the server reads those from the document.
func describeParameters(doc *openapi3.T) error {
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			for _, parameter := range operation.Parameters {
				p := parameter.Value
				if schema := p.Schema.Value; schema.Type.Is("integer") && (schema.Min == nil || schema.Max == nil) {
					return fmt.Errorf("the parameter %s of %s needs a minimum and a maximum",
						p.Name, operation.OperationID)
				}
				describeParameter(p, operation.Tags[0])
				if operation.OperationID == "streamEvents" {
					describeEventFilter(p)
				}
			}
		}
	}
	return nil
}

// describeParameter goes by the parameter's name, and by its operation's tag where the rules differ.
func describeParameter(p *openapi3.Parameter, tag string) {
	schema := p.Schema.Value
	each := schema
	if schema.Items != nil {
		each = schema.Items.Value
	}
	switch p.Name {
	case "jid", "parent_jid":
		if tag != "audit" {
			each.WithPattern(normalize.JIDPattern)
		}
	case "Idempotency-Key":
		each.WithMinLength(1).WithMaxLength(api.MaxIdempotencyKeyLength)
	case "fun":
		each.WithMaxLength(api.MaxFunFilterLength)
	case "metadata":
		schema.WithMaxItems(api.MaxMetadataFilters)
		each.WithPattern("^[^=]*=")
	case "grains":
		schema.WithMaxItems(api.MaxChosenGrains)
	case "fingerprint":
		each.WithMinLength(1)
	case "tgt":
		each.WithMaxLength(target.MaxLength)
		p.Description += ". " + targetLimits()
	case "tgt_type":
		each.WithPattern(targetTypePattern())
		p.Description += ". " + targetTypeNames()
	case "expr_form", "match":
		each.WithPattern(targetTypePattern())
	case "path", "saltenv":
		if tag == "files" {
			each.WithMaxLength(api.MaxPathBytes)
			p.Description += fmt.Sprintf(". It is relative, has no part `..`, and may have %d bytes", api.MaxPathBytes)
		}
	}
}

func describeEventFilter(p *openapi3.Parameter) {
	schema := p.Schema.Value
	if schema.Items == nil {
		return
	}
	schema.WithMaxItems(api.MaxEventFilters)
	p.Description += fmt.Sprintf(". All filters together may have %d values", api.MaxEventFilters)
	if each := schema.Items.Value; each.Enum == nil && each.Pattern == "" {
		each.WithMaxLength(api.MaxEventFilterLength)
	}
}
