package v1

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
)

const defaultLimit = 100

// query reads typed parameters, and keeps the first mistake in err. An empty parameter is an absent one.
// Unknown and repeated parameters, and numbers outside their documented range, were refused before the handler ran.
type query struct {
	url.Values
	err error
}

func readQuery(c echo.Context) *query { return &query{Values: c.QueryParams()} }

func (q *query) refuse(name, want string) {
	if q.err == nil {
		q.err = api.InvalidRequest.Errorf("the parameter %q must be %s, not %.80q", name, want, q.Get(name))
	}
}

// filter is a text to search by, without the spaces that pasting leaves around it.
func (q *query) filter(name string) string { return strings.TrimSpace(q.Get(name)) }

// limit is the size of a page of an ordinary list.
func (q *query) limit() int { return q.number("limit", defaultLimit) }

func (q *query) number(name string, absent int) int {
	if q.Get(name) == "" {
		return absent
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil {
		q.refuse(name, "a whole number")
	}
	return n
}

func (q *query) flag(name string) bool {
	if q.Get(name) == "" {
		return false
	}
	on, err := strconv.ParseBool(q.Get(name))
	if err != nil {
		q.refuse(name, "true or false")
	}
	return on
}

// bound is one end of a period. It is zero when the parameter is absent.
func (q *query) bound(name string) time.Time {
	if q.Get(name) == "" {
		return time.Time{}
	}
	t, err := parseBound(q.Get(name), time.Now())
	if err != nil && q.err == nil {
		q.err = api.InvalidRequest.Errorf("the parameter %q %w", name, err)
	}
	return t
}

// pageReader is a service's method that reads one page of a list.
type pageReader[T any] func(ctx context.Context, caller *auth.Caller, cursor string, limit int) (T, error)

// servePage answers with a page of a list that has no filters.
func servePage[T any](c echo.Context, page pageReader[T]) error {
	q := readQuery(c)
	limit := q.limit()
	if q.err != nil {
		return q.err
	}
	list, err := page(c.Request().Context(), caller(c), q.Get("cursor"), limit)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// pathParam gives a part of the path, decoded. Echo leaves it encoded when the path holds an escaped slash.
func pathParam(c echo.Context, name string) string {
	if c.Request().URL.RawPath == "" {
		return c.Param(name)
	}
	decoded, _ := url.PathUnescape(c.Param(name)) // net/http has decoded the whole path, so this cannot fail.
	return decoded
}
