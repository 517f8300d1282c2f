// Package openapi holds the OpenAPI 3 document of /api/v1. The program in gen writes it,
// and the Go client in client, from the annotations in handlers/v1 and the types in api.
package openapi

import _ "embed"

//go:generate go run ./gen

// Document is the OpenAPI document, as JSON.
//
//go:embed openapi.json
var Document []byte
