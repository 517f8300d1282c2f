package v1

import (
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/states/tops"
)

// Tops serves the state top files.
type Tops struct {
	Service tops.Service
}

// Routes lists the operations.
func (h Tops) Routes() []Route {
	return []Route{
		{http.MethodGet, "/top", h.top},
		{http.MethodGet, "/minions/:id/top", h.minion},
	}
}

// @ID			getTop
// @Summary		Get the merged top files
// @Description	The targets of the state top files in normal form, merged by the master's settings. No template is rendered:
// @Description	`needs_minion` says when there is one. Needs the right to the wheel function `file_roots.read`.
// @Tags		targets
// @Param		saltenv	query		string	false	"Answer for minions that are pinned to this environment"
// @Param		limit	query		int		false	"The most items to give. Default: all"	minimum(1)	maximum(2147483647)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.Top
// @Failure		404		{object}	api.Problem	"No such environment"
// @Router		/top [get]
func (h Tops) top(c echo.Context) error {
	q := readQuery(c)
	page := readWindow(q)
	if q.err != nil {
		return q.err
	}
	top, err := h.Service.Top(c.Request().Context(), caller(c), q.Get("saltenv"))
	if err != nil {
		return err
	}
	if top.Items != nil {
		*top.Items, top.NextCursor = cut(*top.Items, page)
	}
	return c.JSON(http.StatusOK, top)
}

// @ID			getMinionTop
// @Summary		List a minion's states and the targets that give them
// @Description	Matches the top files against the minion's cached data. The minion is asked only to render a file that is a template.
// @Description	Needs the right to the wheel function `file_roots.read`; for a template, also `grains.items` and `pillar.items` on the minion.
// @Tags		minions
// @Param		id		path		string	true	"The minion's exact id"
// @Param		saltenv	query		string	false	"The environment to which the minion is pinned, if it is"
// @Param		limit	query		int		false	"The most items to give. Default: all"	minimum(1)	maximum(2147483647)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.MinionTop
// @Failure		404		{object}	api.Problem	"No such environment or minion, or the caller may not see it"
// @Failure		503		{object}	api.Problem	"A file is a template, and the minion does not answer"
// @Router		/minions/{id}/top [get]
func (h Tops) minion(c echo.Context) error {
	q := readQuery(c)
	page := readWindow(q)
	if q.err != nil {
		return q.err
	}
	top, err := h.Service.Minion(c.Request().Context(), caller(c), pathParam(c, "id"), q.Get("saltenv"))
	if err != nil {
		return err
	}
	top.Items, top.NextCursor = cut(top.Items, page)
	return c.JSON(http.StatusOK, top)
}

// window is a page of a list whose items have no key but their place.
type window struct{ start, size int }

func readWindow(q *query) window {
	start := q.number("cursor", 0)
	if start < 0 {
		q.refuse("cursor", "the next_cursor of a page")
	}
	return window{start, q.wholeLimit()}
}

func cut[T any](items []T, w window) (page []T, next *string) {
	items = items[min(w.start, len(items)):]
	if len(items) > w.size {
		return items[:w.size], new(strconv.Itoa(w.start + w.size))
	}
	return items, nil
}
