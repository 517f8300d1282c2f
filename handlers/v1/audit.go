package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/access/audit"
)

// Audit serves the audit trail.
type Audit struct {
	Trail *audit.Trail
}

// Routes lists the operations.
func (h Audit) Routes() []Route {
	return []Route{
		{http.MethodGet, "/audit", h.list},
		{http.MethodGet, "/audit/:id", h.get},
	}
}

// @ID			listAudit
// @Summary		Read the audit trail
// @Description	Gives every login, write and refusal of both dialects, newest first. Filters combine. In `user`, `address` and `minion`, * stands for any text and letter case does not count.
// @Tags		audit
// @Param		user	query		string	false	"Records of this user"
// @Param		action	query		string	false	"Records of this action"	Enums(login, logout, job, webhook, rollout_start, rollout_cancel, rollout_resume, token_create, token_revoke, pillar_reveal, retention_shorten, request)
// @Param		outcome	query		string	false	"Records of this outcome"	Enums(accepted, refused, failed, unknown)
// @Param		address	query		string	false	"Records from this address"
// @Param		minion	query		string	false	"Records that reached this minion"
// @Param		jid		query		string	false	"The record of this job"
// @Param		since	query		string	false	"Records at or after this time, date (midnight UTC) or age such as 24h"	format(date-time)
// @Param		until	query		string	false	"Records before this time, date (midnight UTC) or age such as 24h"	format(date-time)
// @Param		limit	query		int		false	"The most items in a page"		minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.AuditList
// @Failure		403		{object}	api.Problem	"The caller lacks full access"
// @Router		/audit [get]
func (h Audit) list(c echo.Context) error {
	q := readQuery(c)
	filter := audit.Filter{
		User: q.filter("user"), Action: q.Get("action"), Outcome: q.Get("outcome"), Address: q.filter("address"),
		Minion: q.filter("minion"), JID: q.filter("jid"), Since: q.bound("since"), Until: q.bound("until"),
	}
	limit := q.limit()
	if q.err != nil {
		return q.err
	}
	list, err := h.Trail.List(c.Request().Context(), caller(c).Rights(), filter, q.Get("cursor"), limit)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID		getAuditRecord
// @Summary	Read one record of the audit trail
// @Tags	audit
// @Param	id	path		string	true	"The record's id"
// @Success	200	{object}	api.AuditRecord
// @Failure	403	{object}	api.Problem	"The caller lacks full access"
// @Failure	404	{object}	api.Problem	"No such record"
// @Router	/audit/{id} [get]
func (h Audit) get(c echo.Context) error {
	record, err := h.Trail.Get(c.Request().Context(), caller(c).Rights(), pathParam(c, "id"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, record)
}
