// Package v1 serves /api/v1. A handler reads and checks a request, makes one call to a service,
// and answers; Salt's rules and the permission checks live in the services.
//
//	@title			saltgate
//	@version		1
//	@description	Salt's jobs, files and targets in one schema.
//	@description
//	@description	Log in with `POST /login`, then send the token as `Authorization: Bearer TOKEN`.
//	@description	Times are RFC 3339 in UTC, and what is not known is `null`. Lists take `limit` and `cursor`, and give `items` and `next_cursor`.
//	@description	A time in a request needs its zone; `since` and `until` also take a date or an age. A request's unknown fields and parameters are refused, and an optional field that is `null` counts as absent.
//	@description	Answers may gain fields.
//	@description	Errors are RFC 9457 problems with a stable `code`.
//	@description
//	@description	In a free-form value, bytes are `{"$bytes": "BASE64"}`, NaN and the infinities are `{"$float": "NaN"}`, a datetime is ISO 8601 text without a zone,
//	@description	and a key that is not a string becomes its JSON text. Integers keep every digit.
//	@license.name	Apache-2.0
//	@tag.name		login
//	@tag.name		jobs
//	@tag.name		rollouts
//	@tag.name		targets
//	@tag.name		minions
//	@tag.name		keys
//	@tag.name		files
//	@tag.name		events
//	@tag.name		tokens
//	@tag.name		audit
//	@accept			json
//	@produce		json
package v1

import (
	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/access/auth"
)

// Prefix is where the API is served.
const Prefix = "/api/v1"

// Route is one operation.
type Route struct {
	Method string
	// Path lies under Prefix, in Echo's form: /jobs/:jid.
	Path    string
	Handler echo.HandlerFunc
}

// Resource is a group of operations over one service.
type Resource interface {
	Routes() []Route
}

// Mount adds the resources' routes to e. The OpenAPI document decides which parameters
// each takes and whether it needs a login, so a route that the document lacks is an error.
func Mount(e *echo.Echo, logins *auth.Service, resources ...Resource) error {
	e.JSONSerializer = serializer{}
	operations, err := documentedOperations()
	if err != nil {
		return err
	}
	for _, resource := range resources {
		for _, route := range resource.Routes() {
			operation, err := operations.find(route)
			if err != nil {
				return err
			}
			handler := operation.checkQuery(route.Handler)
			if !operation.public() {
				handler = authenticate(logins, handler)
			}
			e.Add(route.Method, Prefix+route.Path, handler)
		}
	}
	return nil
}
