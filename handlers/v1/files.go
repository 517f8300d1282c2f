package v1

import (
	"cmp"
	"encoding/base64"
	"math"
	"net/http"
	"sort"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
)

// Files serves the master's file server.
type Files struct {
	Service files.Service

	pages pageCache
}

// Routes lists the operations.
func (h *Files) Routes() []Route {
	return []Route{
		{http.MethodGet, "/environments", h.environments},
		{http.MethodGet, "/files", h.list},
		{http.MethodHead, "/files", h.headList},
		{http.MethodGet, "/files/sls", h.states},
		{http.MethodGet, "/files/content", h.content},
		{http.MethodHead, "/files/content", h.headContent},
	}
}

func (q *query) saltenv() string { return cmp.Or(q.Get("saltenv"), files.DefaultEnv) }

// wholeLimit is the size of a page of a list that comes whole unless the caller asks for less.
func (q *query) wholeLimit() int { return q.number("limit", math.MaxInt32) }

// @ID			listEnvironments
// @Summary		List the file server's environments
// @Description	Needs the right to the runner `fileserver.file_list`.
// @Tags		files
// @Param		limit	query		int		false	"The most items to give. Default: all"	minimum(1)	maximum(2147483647)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.EnvironmentList
// @Router		/environments [get]
func (h *Files) environments(c echo.Context) error {
	all, err := h.Service.Environments(c.Request().Context(), caller(c))
	if err != nil {
		return err
	}
	var page api.EnvironmentList
	q := readQuery(c)
	page.Items, page.NextCursor = pageByName(q, all, func(env api.Environment) string { return env.Saltenv })
	if q.err != nil {
		return q.err
	}
	return c.JSON(http.StatusOK, page)
}

// @ID			listFiles
// @Summary		List files with their time, size and ETag
// @Description	Lists what Salt would list, with the ETag of what it would serve. The `ETag` header is the directory's own, marked weak:
// @Description	it covers every name and all content below it, and not their times or backends. Needs the right to the runner `fileserver.file_list`.
// @Tags		files
// @Param		saltenv			query		string	false	"The environment. Default: base"
// @Param		path			query		string	false	"A directory, or one file. Default: the root"
// @Param		recursive		query		bool	false	"List all that is below the directory, not only its children"
// @Param		search			query		string	false	"Only files whose path holds this text, in any letter case. * stands for any text"
// @Param		limit			query		int		false	"The most items to give. Default: all"	minimum(1)	maximum(2147483647)
// @Param		cursor			query		string	false	"The next_cursor of the page before"
// @Param		If-None-Match	header		string	false	"Answer 304 if the directory still has this ETag"
// @Param		If-Match		header		string	false	"Answer 412 unless the directory still has this ETag"
// @Success		200				{object}	api.FileList
// @Header		200				{string}	ETag	"Absent if some content below the directory is not known"
// @Success		304				"The directory is unchanged"
// @Failure		404				{object}	api.Problem	"No such environment or path"
// @Failure		412				{object}	api.Problem	"The directory has changed"
// @Router		/files [get]
func (h *Files) list(c echo.Context) error {
	q := readQuery(c)
	query := files.Query{
		Env: q.saltenv(), Path: q.Get("path"), Recursive: q.flag("recursive"), Search: q.filter("search"),
		Cursor: q.Get("cursor"), Limit: q.wholeLimit(),
	}
	if q.err != nil {
		return q.err
	}
	listing, err := h.Service.List(c.Request().Context(), caller(c), query)
	if err != nil {
		return err
	}
	if answered, err := validate(c, listing.ETag, weak); answered {
		return err
	}
	return h.pages.get(query, listing).send(c)
}

// @ID			headFiles
// @Summary		Get a directory's ETag
// @Tags		files
// @Param		saltenv			query	string	false	"The environment. Default: base"
// @Param		path			query	string	false	"A directory, or one file. Default: the root"
// @Param		recursive		query	bool	false	"As for GET"
// @Param		search			query	string	false	"As for GET"
// @Param		limit			query	int		false	"As for GET"	minimum(1)	maximum(2147483647)
// @Param		cursor			query	string	false	"As for GET"
// @Param		If-None-Match	header	string	false	"Answer 304 if the directory still has this ETag"
// @Success		200				"The headers that GET would send"
// @Header		200				{string}	ETag	"Absent if some content below the directory is not known"
// @Success		304				"The directory is unchanged"
// @Router		/files [head]
func (h *Files) headList(c echo.Context) error { return h.list(c) }

// @ID			listSLS
// @Summary		List an environment's SLS names
// @Description	The names that `cp.list_states` gives. Needs the right to the runner `fileserver.file_list`.
// @Tags		files
// @Param		saltenv	query		string	false	"The environment. Default: base"
// @Param		limit	query		int		false	"The most items to give. Default: all"	minimum(1)	maximum(2147483647)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.SLSList
// @Failure		404		{object}	api.Problem	"No such environment"
// @Router		/files/sls [get]
func (h *Files) states(c echo.Context) error {
	q := readQuery(c)
	all, err := h.Service.States(c.Request().Context(), caller(c), q.saltenv())
	if err != nil {
		return err
	}
	var page api.SLSList
	page.Items, page.NextCursor = pageByName(q, all, func(sls api.SLS) string { return sls.Name })
	if q.err != nil {
		return q.err
	}
	return c.JSON(http.StatusOK, page)
}

// pageByName cuts a page from items that are sorted by name. Its cursor holds the name of the next item.
func pageByName[T any](q *query, items []T, name func(T) string) (page []T, next *string) {
	from, err := base64.RawURLEncoding.DecodeString(q.Get("cursor"))
	if err != nil {
		q.refuse("cursor", "the next_cursor of a page")
	}
	first := sort.Search(len(items), func(i int) bool { return name(items[i]) >= string(from) })
	items = items[first:]
	limit := q.wholeLimit()
	if q.err == nil && len(items) > limit {
		return items[:limit], new(base64.RawURLEncoding.EncodeToString([]byte(name(items[limit]))))
	}
	return items, nil
}
