package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
)

// Keys serves the minions' keys.
type Keys struct {
	Service *fleet.Service
}

// Routes lists the operations.
func (h Keys) Routes() []Route {
	return []Route{
		{http.MethodGet, "/keys", h.list},
		{http.MethodPut, "/keys/:id", h.set},
		{http.MethodDelete, "/keys/:id", h.delete},
	}
}

// @ID		listKeys
// @Summary	List keys with their fingerprints
// @Tags	keys
// @Param	status	query		string	false	"Only keys with this status"	Enums(accepted, pending, rejected, denied)
// @Param	search	query		string	false	"A part of the id, in any letter case"
// @Param	limit	query		int		false	"The most items on a page"		minimum(1)	maximum(1000)	default(100)
// @Param	cursor	query		string	false	"The next_cursor of the page before"
// @Success	200		{object}	api.KeyList
// @Failure	403		{object}	api.Problem	"The caller may not run the wheel function key.list_all"
// @Router	/keys [get]
func (h Keys) list(c echo.Context) error {
	q := readQuery(c)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	filter := fleet.KeyFilter{Status: api.KeyStatus(q.Get("status")), Search: q.filter("search")}
	list, err := h.Service.Keys(c.Request().Context(), caller(c), filter, page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID			setKey
// @Summary		Accept or reject a key
// @Description	The master does it, as the caller, with the wheel function key.accept_dict or key.reject_dict. A key that has the status already is left as it is.
// @Tags		keys
// @Param		id		path		string			true	"The minion's exact id, never a glob or a list"
// @Param		body	body		api.KeyRequest	true	"The new status"
// @Success		200		{object}	api.Key
// @Failure		403		{object}	api.Problem	"The caller may not run the wheel function"
// @Failure		404		{object}	api.Problem	"The master has no key for the id"
// @Failure		409		{object}	api.Problem	"It is not clear which key is meant, or the key is not valid"
// @Failure		412		{object}	api.Problem	"The key has another fingerprint or status"
// @Router		/keys/{id} [put]
func (h Keys) set(c echo.Context) error {
	var request api.KeyRequest
	if err := readBody(c, &request); err != nil {
		return err
	}
	want := fleet.KeyCondition{Fingerprint: request.Fingerprint, Status: request.FromStatus}
	key, err := h.Service.SetKey(c.Request().Context(), caller(c), pathParam(c, "id"), api.KeyStatus(request.Status), want)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, key)
}

// @ID			deleteKey
// @Summary		Delete a key
// @Description	The master does it, as the caller, with the wheel function key.delete_dict. Without a fingerprint or status, every key of the id goes.
// @Tags		keys
// @Param		id			path	string	true	"The minion's exact id, never a glob or a list"
// @Param		fingerprint	query	string	false	"Delete only the key with this fingerprint"
// @Param		status		query	string	false	"Delete only a key that has this status now"	Enums(accepted, pending, rejected, denied)
// @Success		204			"The key is deleted"
// @Failure		403			{object}	api.Problem	"The caller may not run the wheel function"
// @Failure		404			{object}	api.Problem	"The master has no key for the id"
// @Failure		412			{object}	api.Problem	"The key has another fingerprint or status"
// @Router		/keys/{id} [delete]
func (h Keys) delete(c echo.Context) error {
	q := readQuery(c)
	want := fleet.KeyCondition{Status: api.KeyStatus(q.Get("status"))}
	if q.Has("fingerprint") {
		want.Fingerprint = new(q.Get("fingerprint"))
	}
	if err := h.Service.DeleteKey(c.Request().Context(), caller(c), pathParam(c, "id"), want); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
