// Package client is the Go client of /api/v1, generated from the OpenAPI document.
package client

import (
	"context"
	"net/http"
)

// WithToken sends a login's token with every request.
func WithToken(token string) ClientOption {
	return WithRequestEditorFn(func(_ context.Context, req *http.Request) error {
		req.Header.Set("Authorization", "Bearer "+token)
		return nil
	})
}
