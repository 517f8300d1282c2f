package v1

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
)

// ErrorHandler is the one place that logs a failed request and writes its problem.
func ErrorHandler(log *slog.Logger) echo.HTTPErrorHandler {
	return func(err error, c echo.Context) {
		request := c.Request()
		if request.Context().Err() != nil {
			return // The client has gone.
		}
		problem := problemOf(err, request)
		// What a caller may not see is not found.
		lapse := caller(c).Lapse()
		if lapse != nil && (problem.Code == api.Forbidden || problem.Code == api.NotFound) {
			problem.Detail += "; " + lapse.Error()
		}
		attributes := []any{
			"method", request.Method, "route", c.Path(), "code", problem.Code, "remote", request.RemoteAddr,
		}
		if who := caller(c); who != nil {
			attributes = append(attributes, "user", who.Name)
		}
		if problem.Status >= http.StatusInternalServerError {
			log.ErrorContext(request.Context(), "request failed", append(attributes, "error", err)...)
		} else {
			// The cause stays out of the log, as it may quote the request.
			log.DebugContext(request.Context(), "request refused", attributes...)
		}
		if c.Response().Committed {
			// Break the connection, so that half an answer cannot pass for a whole one.
			panic(http.ErrAbortHandler)
		}
		writeProblem(c, problem)
	}
}

func problemOf(err error, request *http.Request) api.Problem {
	switch {
	case errors.Is(err, echo.ErrNotFound):
		err = api.NotFound.Errorf("there is no route %.200q; /docs lists them", request.URL.Path)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		err = api.MethodNotAllowed.Errorf("this route does not take %.20s", request.Method)
	}
	known, ok := errors.AsType[*api.Error](err)
	if !ok {
		known = &api.Error{Code: api.Internal, Err: errors.New("saltgate failed; its log has the cause")}
	}
	status := known.Code.Status()
	return api.Problem{
		Title: http.StatusText(status), Status: status, Code: known.Code,
		Detail: known.Error(), Position: known.Position, Fix: known.Fix,
		RequestID: requestinfo.Of(request.Context()).ID,
	}
}

func writeProblem(c echo.Context, problem api.Problem) {
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "application/problem+json")
	switch problem.Status {
	case http.StatusUnauthorized:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set(echo.HeaderRetryAfter, "1")
	}
	_ = c.JSON(problem.Status, problem) // A client that cannot be written to has gone.
}
