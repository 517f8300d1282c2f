package v1

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/normalize"
)

// Minions serves the inventory.
type Minions struct {
	Service *fleet.Service
}

// Routes lists the operations.
func (h Minions) Routes() []Route {
	return []Route{
		{http.MethodGet, "/minions", h.list},
		{http.MethodGet, "/minions/:id", h.get},
		{http.MethodGet, "/resources", h.resources},
		{http.MethodGet, "/stats/minions", h.stats},
		{http.MethodGet, "/grains", h.grains},
		{http.MethodGet, "/functions", h.functions},
	}
}

// @ID			listMinions
// @Summary		List minions
// @Description	From the accepted keys and the master's cached grains: no minion is asked. Only minions on which the caller may run something are listed.
// @Tags		minions
// @Param		tgt			query		string		false	"A target. Only minions that surely match are taken"
// @Param		tgt_type	query		string		false	"How to read tgt. It is glob unless given"
// @Param		expr_form	query		string		false	"Another word for tgt_type"
// @Param		match		query		string		false	"Another word for tgt_type"
// @Param		delimiter	query		string		false	"What separates the keys in a grain or pillar target"
// @Param		compliance	query		string		false	"The verdict on the last highstate"	Enums(compliant, drifted, failed, unknown)
// @Param		silent		query		bool		false	"Only minions that have left a job unanswered"
// @Param		highstate_overdue		query		bool		false	"Only minions whose highstate is overdue"
// @Param		grains		query		[]string	false	"The grains to show, repeated or with commas between; a path such as locale_info:timezone goes inside one. All unless given"
// @Param		limit		query		int			false	"The most items on a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor		query		string		false	"The next_cursor of the page before"
// @Success		200			{object}	api.MinionList
// @Failure		403			{object}	api.Problem	"The target matches on pillar, which the caller may not read"
// @Router		/minions [get]
func (h Minions) list(c echo.Context) error {
	q := readQuery(c)
	filter := minionFilter(q)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.Minions(c.Request().Context(), caller(c), filter, chosenGrains(q), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID		getMinion
// @Summary	Describe a minion
// @Tags	minions
// @Param	id		path		string		true	"The minion's exact id"
// @Param	grains	query		[]string	false	"The grains to show, repeated or with commas between. All unless given"
// @Success	200		{object}	api.Minion
// @Failure	404		{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router	/minions/{id} [get]
func (h Minions) get(c echo.Context) error {
	minion, err := h.Service.Minion(c.Request().Context(), caller(c), pathParam(c, "id"), chosenGrains(readQuery(c)))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, minion)
}

// @ID			countMinions
// @Summary		Count minions by compliance and by a grain's value
// @Description	What the caller may not read counts as unknown, and minions that they may not see do not count.
// @Tags		minions
// @Param		grain		query		string		false	"The grain to count by, or a path such as locale_info:timezone"
// @Param		tgt			query		string		false	"A target. Only minions that surely match are taken"
// @Param		tgt_type	query		string		false	"How to read tgt. It is glob unless given"
// @Param		expr_form	query		string		false	"Another word for tgt_type"
// @Param		match		query		string		false	"Another word for tgt_type"
// @Param		delimiter	query		string		false	"What separates the keys in a grain or pillar target"
// @Param		compliance	query		string		false	"The verdict on the last highstate"	Enums(compliant, drifted, failed, unknown)
// @Param		silent		query		bool		false	"Only minions that have left a job unanswered"
// @Param		highstate_overdue		query		bool		false	"Only minions whose highstate is overdue"
// @Param		limit		query		int			false	"The most values to show"	minimum(1)	maximum(1000)	default(100)
// @Success		200			{object}	api.MinionStats
// @Failure		403			{object}	api.Problem	"The target matches on pillar, which the caller may not read"
// @Router		/stats/minions [get]
func (h Minions) stats(c echo.Context) error {
	q := readQuery(c)
	filter := minionFilter(q)
	limit := q.limit()
	if q.err != nil {
		return q.err
	}
	stats, err := h.Service.Stats(c.Request().Context(), caller(c), filter, q.Get("grain"), limit)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, stats)
}

// @ID			listGrainNames
// @Summary		List the names of grains
// @Description	Among the cached grains that the caller may read. countMinions gives the values of one.
// @Tags		minions
// @Param		under	query		string	false	"A grain that is a map, or a path to one, whose keys to list"
// @Param		limit	query		int		false	"The most items on a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.GrainNameList
// @Router		/grains [get]
func (h Minions) grains(c echo.Context) error {
	q := readQuery(c)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.GrainNames(c.Request().Context(), caller(c), q.Get("under"), page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID			listFunctions
// @Summary		List the functions that the caller may run
// @Description	The first request asks a minion or the master, which takes seconds. The answer is then kept for an hour.
// @Tags		minions
// @Param		kind	query		string	false	"Where the functions run"	Enums(local, runner, wheel)	default(local)
// @Param		minion	query		string	false	"The minion whose modules to list. One that was seen lately unless given"
// @Param		prefix	query		string	false	"How the names start, such as pkg."
// @Param		search	query		string	false	"A part of the name, in any letter case"
// @Param		limit	query		int		false	"The most items on a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The next_cursor of the page before"
// @Success		200		{object}	api.FunctionList
// @Failure		404		{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/functions [get]
func (h Minions) functions(c echo.Context) error {
	q := readQuery(c)
	page := fleetPage(q)
	if q.err != nil {
		return q.err
	}
	filter := fleet.FunctionFilter{
		Kind: cmp.Or(api.JobKind(q.Get("kind")), api.KindLocal), Minion: q.Get("minion"),
		Prefix: q.Get("prefix"), Search: q.filter("search"),
	}
	list, err := h.Service.Functions(c.Request().Context(), caller(c), filter, page)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

func minionFilter(q *query) fleet.Filter {
	filter := fleet.Filter{
		Compliance: q.Get("compliance"), Silent: q.flag("silent"), HighstateOverdue: q.flag("highstate_overdue"),
	}
	tgtType, err := normalize.TargetType(q.Get("tgt_type"), q.Get("expr_form"), q.Get("match"))
	if tgt := q.Get("tgt"); tgt != "" {
		filter.Target.Tgt = tgt
		filter.Target.Type = tgtType
		filter.Target.Delimiter = q.Get("delimiter")
	} else if tgtType != "" {
		err = api.InvalidTarget.Errorf("the type %.40q is given without a tgt", tgtType)
	}
	if q.err == nil {
		q.err = err
	}
	return filter
}

func chosenGrains(q *query) []string {
	return strings.FieldsFunc(strings.Join(q.Values["grains"], ","), func(r rune) bool { return r == ',' })
}
