package v1

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Targets serves previews and nodegroups.
type Targets struct {
	Service *fleet.Service
}

// Routes lists the operations.
func (h Targets) Routes() []Route {
	return []Route{
		{http.MethodPost, "/targets/preview", h.preview},
		{http.MethodGet, "/nodegroups", h.nodegroups},
	}
}

// @ID			previewTarget
// @Summary		See whom a target reaches
// @Description	Runs nothing. The answer comes from the accepted keys and the master's cached grains and pillar. A target that Salt would run gets warnings for what is suspect in it; one that it would not is refused, as by POST /jobs.
// @Tags		targets
// @Param		body	body		api.PreviewRequest	true	"The target"
// @Success		200		{object}	api.Preview
// @Failure		400		{object}	api.Problem	"The target is malformed or past a limit; position and fix say more"
// @Failure		403		{object}	api.Problem	"The target matches on pillar, which the caller may not read"
// @Router		/targets/preview [post]
func (h Targets) preview(c echo.Context) error {
	var request api.PreviewRequest
	if err := readBody(c, &request); err != nil {
		return err
	}
	spec, err := targetSpec(request)
	if err != nil {
		return err
	}
	preview, err := h.Service.Preview(c.Request().Context(), caller(c), spec)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, preview)
}

func targetSpec(request api.PreviewRequest) (spec target.Spec, err error) {
	if request.Delimiter != nil {
		spec.Delimiter = *request.Delimiter
		if spec.Delimiter == "" {
			return spec, api.InvalidTarget.Errorf("the delimiter is empty; leave it out for a colon")
		}
	}
	spec.Tgt, err = value.ParseJSON(request.Tgt)
	if err != nil {
		return spec, err
	}
	spec.Type, err = normalize.TargetType(request.TgtType, request.ExprForm, request.Match)
	return spec, err
}

// @ID			listNodegroups
// @Summary		List the master's nodegroups
// @Description	Each comes with the compound target that Salt publishes for it, or with the reason why it has none.
// @Tags		targets
// @Param		limit	query		int		false	"The most items on a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.NodegroupList
// @Router		/nodegroups [get]
func (h Targets) nodegroups(c echo.Context) error {
	q := readQuery(c)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.Nodegroups(c.Request().Context(), caller(c), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

func fleetPage(q *query) fleet.Page { return fleet.Page{Limit: q.limit(), Cursor: q.Get("cursor")} }
