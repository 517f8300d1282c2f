package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
)

// @ID			listReturnGroups
// @Summary		Group a job's returns by result
// @Description	Gives one item for all the minions that have the same status and result: failures first, and of each status the smallest group first.
// @Description	The order of a map's keys, the times and run numbers of states, and the process ids of commands make no difference.
// @Description	While the job runs, groups grow and move between pages.
// @Tags		jobs
// @Param		jid		path		string	true	"The job's id"
// @Param		status	query		string	false	"Only groups of this status"	Enums(pending, succeeded, failed, killed, no_response, unknown)
// @Param		minion	query		string	false	"Only minions whose id holds this text, in any letter case"
// @Param		limit	query		int		false	"The most items in a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.ReturnGroupList
// @Failure		404		{object}	api.Problem	"No such job, or none that the caller may see"
// @Router		/jobs/{jid}/groups [get]
func (h Jobs) groups(c echo.Context) error {
	q := readQuery(c)
	page := jobs.GroupQuery{
		Status: api.ReturnStatus(q.Get("status")), Minion: q.Get("minion"), Cursor: q.Get("cursor"), Limit: q.limit(),
	}
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.Groups(c.Request().Context(), caller(c), pathParam(c, "jid"), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID			listReturns
// @Summary		List a job's returns
// @Description	Gives a return for each minion that answered or should have, by id. A page ends early once it holds 4 MiB.
// @Tags		jobs
// @Param		jid		path		string	true	"The job's id"
// @Param		status	query		string	false	"Only returns of this status"	Enums(pending, succeeded, failed, killed, no_response, unknown)
// @Param		group	query		string	false	"Only the returns of the group with this id"
// @Param		values	query		bool	false	"With false, value is null and states are left out"	default(true)
// @Param		limit	query		int		false	"The most items in a page"		minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.ReturnList
// @Failure		404		{object}	api.Problem	"No such job, or none that the caller may see"
// @Router		/jobs/{jid}/returns [get]
func (h Jobs) returns(c echo.Context) error {
	q := readQuery(c)
	page := jobs.ReturnQuery{
		Status: api.ReturnStatus(q.Get("status")), Group: q.Get("group"),
		Brief:  q.Get("values") != "" && !q.flag("values"),
		Cursor: q.Get("cursor"), Limit: q.limit(),
	}
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.Returns(c.Request().Context(), caller(c), pathParam(c, "jid"), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID		getReturn
// @Summary	Read one minion's return
// @Tags	jobs
// @Param	jid		path		string	true	"The job's id"
// @Param	minion	path		string	true	"The minion's id, or (master) for a runner or wheel job"
// @Success	200		{object}	api.Return
// @Failure	404		{object}	api.Problem	"No such job, or the minion has no part in it"
// @Router	/jobs/{jid}/returns/{minion} [get]
func (h Jobs) oneReturn(c echo.Context) error {
	ret, err := h.Service.Return(c.Request().Context(), caller(c), pathParam(c, "jid"), pathParam(c, "minion"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, ret)
}
