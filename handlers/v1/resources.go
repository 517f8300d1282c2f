package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/fleet"
)

// @ID			listResources
// @Summary		List resources
// @Description	The things that minions manage, from the master's registry. Only resources on which the caller may run something are listed. A master before Salt 3008 has none.
// @Tags		minions
// @Param		id		query		[]string	false	"An exact id. Repeat it for several"	collectionFormat(multi)
// @Param		type	query		string		false	"The type of resource"
// @Param		minion	query		string		false	"The exact id of the managing minion"
// @Param		search	query		string		false	"A part of the id, in any letter case"
// @Param		grains	query		[]string	false	"The grains to show, repeated or with commas between. All unless given"
// @Param		limit	query		int			false	"The most items on a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string		false	"The next_cursor of the page before"
// @Success		200		{object}	api.ResourceList
// @Router		/resources [get]
func (h Minions) resources(c echo.Context) error {
	q := readQuery(c)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	filter := fleet.ResourceFilter{
		IDs: q.Values["id"], Type: q.Get("type"), Minion: q.Get("minion"), Search: q.filter("search"),
	}
	list, err := h.Service.Resources(c.Request().Context(), caller(c), filter, chosenGrains(q), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}
