package lab

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/saltgate/saltgate/openapi"
)

const apiRoot = "/api/v1"

type contract struct {
	router  routers.Router
	problem *openapi3.Schema
}

var loadContract = sync.OnceValues(func() (contract, error) {
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	if err != nil {
		return contract{}, err
	}
	router, err := gorillamux.NewRouter(document)
	return contract{router, document.Components.Schemas["Problem"].Value}, err
})

// peekJSON returns a JSON body and leaves it readable. For anything else, such
// as a stream or a file, it reads nothing and returns nil.
func peekJSON(response *http.Response) ([]byte, error) {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if media != "application/json" && !strings.HasSuffix(media, "+json") ||
		response.Header.Get("Content-Encoding") != "" {
		return nil, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

// validate holds a response's status, headers, media type and JSON body to the
// document. A request for no documented operation must get a problem.
func validate(request *http.Request, response *http.Response, body []byte) error {
	contract, err := loadContract()
	if err != nil {
		return err
	}
	if request.Method == http.MethodHead || request.Method == http.MethodOptions {
		return nil // neither has a body
	}
	route, parameters, err := contract.router.FindRoute(request)
	if err != nil {
		var problem any
		if response.StatusCode < http.StatusBadRequest || json.Unmarshal(body, &problem) != nil {
			return fmt.Errorf("not a problem, although %w", err)
		}
		return contract.problem.VisitJSON(problem)
	}
	if err := validateKind(route.Operation, response); err != nil {
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{
			Request: request, PathParams: parameters, Route: route,
		},
		Status:  response.StatusCode,
		Header:  response.Header,
		Body:    io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: body == nil},
	})
}

// validateKind checks what the library lets pass: a success that only the
// default response, which is for errors, describes; and the media type of a body
// that is not read.
func validateKind(operation *openapi3.Operation, response *http.Response) error {
	described := operation.Responses.Status(response.StatusCode)
	if response.StatusCode >= http.StatusBadRequest {
		described = cmp.Or(described, operation.Responses.Default())
	}
	if described == nil {
		return fmt.Errorf("status %d is not documented", response.StatusCode)
	}
	media, content := response.Header.Get("Content-Type"), described.Value.Content
	if len(content) > 0 && response.StatusCode != http.StatusNotModified && content.Get(media) == nil {
		return fmt.Errorf("media type %q is not documented", media)
	}
	return nil
}
