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
	return []Route{{http.MethodGet, "/audit", h.list}}
}

// @ID			listAudit
// @Summary		Read the audit trail
// @Description	Gives every login, write and refusal of both dialects, newest first. Filters combine.
// @Tags		audit
// @Param		user	query		string	false	"Records of this user"
// @Param		action	query		string	false	"Records of this action"	Enums(login, logout, job, webhook, rollout_start, rollout_cancel, rollout_resume, token_create, token_revoke, retention_shorten, request)
// @Param		outcome	query		string	false	"Records of this outcome"	Enums(accepted, refused, failed, unknown)
// @Param		address	query		string	false	"Records from this address"
// @Param		minion	query		string	false	"Records that reached this minion"
// @Param		jid		query		string	false	"The record of this job"
// @Param		since	query		string	false	"Records at or after this time"	format(date-time)
// @Param		until	query		string	false	"Records before this time"		format(date-time)
// @Param		limit	query		int		false	"The most items in a page"		minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.AuditList
// @Failure		403		{object}	api.Problem	"The caller lacks full access"
// @Router		/audit [get]
func (h Audit) list(c echo.Context) error {
	q := readQuery(c)
	filter := audit.Filter{
		User: q.Get("user"), Action: q.Get("action"), Outcome: q.Get("outcome"), Address: q.Get("address"),
		Minion: q.Get("minion"), JID: q.Get("jid"), Since: q.time("since"), Until: q.time("until"),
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
