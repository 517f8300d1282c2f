package v1

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/inspect"
)

// Inspection serves what one minion holds beyond its grains.
type Inspection struct {
	Service *inspect.Service
	Jobs    Jobs
}

// Routes lists the operations.
func (h Inspection) Routes() []Route {
	return []Route{
		{http.MethodGet, "/minions/:id/pillar", h.pillar},
		{http.MethodGet, "/minions/:id/mine", h.mine},
		{http.MethodGet, "/minions/:id/running", h.running},
		{http.MethodGet, "/minions/:id/schedules", h.schedules},
		{http.MethodPost, "/minions/:id/schedules/:name/enable", h.enableSchedule},
		{http.MethodPost, "/minions/:id/schedules/:name/disable", h.disableSchedule},
		{http.MethodPost, "/minions/:id/schedules/:name/run", h.runSchedule},
		{http.MethodGet, "/minions/:id/beacons", h.beacons},
		{http.MethodPost, "/minions/:id/beacons/:name/enable", h.enableBeacon},
		{http.MethodPost, "/minions/:id/beacons/:name/disable", h.disableBeacon},
	}
}

// serveMinion answers with what a service reads of the minion in the path.
func serveMinion[T any](c echo.Context, read func(context.Context, *auth.Caller, string) (T, error)) error {
	answer, err := read(c.Request().Context(), caller(c), pathParam(c, "id"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, answer)
}

func (h Inspection) act(c echo.Context, action inspect.Action) error {
	if err := readBody(c, &struct{}{}); err != nil {
		return err
	}
	if _, err := idempotencyKey(c); err != nil {
		return err
	}
	request, err := h.Service.Request(c.Request().Context(), caller(c), pathParam(c, "id"), action, pathParam(c, "name"))
	if err != nil {
		return err
	}
	return h.Jobs.start(c, request, true)
}

// @ID			getPillar
// @Summary		Read a minion's pillar
// @Description	From the master's cache. Where saltgate has no copy of that, it runs `pillar.items` on the minion, as the caller.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		reveal	query		bool	false	"Give the values too, which the audit trail records"
// @Success		200	{object}	api.Pillar
// @Failure		403	{object}	api.Problem	"The caller may run neither pillar.items on the minion nor the runner cache.pillar"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/pillar [get]
func (h Inspection) pillar(c echo.Context) error {
	q := readQuery(c)
	reveal := q.flag("reveal")
	if q.err != nil {
		return q.err
	}
	pillar, err := h.Service.Pillar(c.Request().Context(), caller(c), pathParam(c, "id"), reveal)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, pillar)
}

// @ID			getMine
// @Summary		Read what a minion has sent to the mine
// @Description	The master is asked, and the minion need not be up.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Success		200	{object}	api.Mine
// @Failure		403	{object}	api.Problem	"The caller may run neither mine.get on the minion nor the runner cache.mine"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/mine [get]
func (h Inspection) mine(c echo.Context) error { return serveMinion(c, h.Service.Mine) }

// @ID			getRunningJobs
// @Summary		Ask a minion which jobs it is running
// @Description	Runs `saltutil.running` on the minion, as the caller. Neither the master nor the history keeps the result.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Success		200	{object}	api.RunningJobs
// @Failure		403	{object}	api.Problem	"The master denied saltutil.running"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Failure		503	{object}	api.Problem	"The minion did not answer"
// @Router		/minions/{id}/running [get]
func (h Inspection) running(c echo.Context) error { return serveMinion(c, h.Service.Running) }

// @ID			getMinionSchedules
// @Summary		Ask a minion for its own schedule
// @Description	Runs `schedule.list` on the minion, as the caller. Neither the master nor the history keeps the result.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Success		200	{object}	api.MinionSchedules
// @Failure		403	{object}	api.Problem	"The master denied schedule.list"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Failure		503	{object}	api.Problem	"The minion did not answer"
// @Router		/minions/{id}/schedules [get]
func (h Inspection) schedules(c echo.Context) error { return serveMinion(c, h.Service.Schedules) }

// @ID			enableMinionSchedule
// @Summary		Enable an entry of a minion's schedule
// @Description	Runs `schedule.enable_job` on the minion, as the caller, and gives that job when it is over.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		name	path		string	true	"The entry's name"
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Success		200	{object}	api.Job	"The job. Its status says whether the minion did it"
// @Failure		403	{object}	api.Problem	"The master denied schedule.enable_job"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/schedules/{name}/enable [post]
func (h Inspection) enableSchedule(c echo.Context) error { return h.act(c, inspect.EnableSchedule) }

// @ID			disableMinionSchedule
// @Summary		Disable an entry of a minion's schedule
// @Description	Runs `schedule.disable_job` on the minion, as the caller, and gives that job when it is over.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		name	path		string	true	"The entry's name"
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Success		200	{object}	api.Job	"The job. Its status says whether the minion did it"
// @Failure		403	{object}	api.Problem	"The master denied schedule.disable_job"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/schedules/{name}/disable [post]
func (h Inspection) disableSchedule(c echo.Context) error { return h.act(c, inspect.DisableSchedule) }

// @ID			runMinionSchedule
// @Summary		Run an entry of a minion's schedule now
// @Description	Runs `schedule.run_job` on the minion, as the caller, and gives that job when it is over. The entry, even a disabled one, then runs as a job of its own.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		name	path		string	true	"The entry's name"
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Success		200	{object}	api.Job	"The job. Its status says whether the minion did it"
// @Failure		403	{object}	api.Problem	"The master denied schedule.run_job"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/schedules/{name}/run [post]
func (h Inspection) runSchedule(c echo.Context) error { return h.act(c, inspect.RunSchedule) }

// @ID			getBeacons
// @Summary		Ask a minion for its beacons
// @Description	Runs `beacons.list` on the minion, as the caller. Neither the master nor the history keeps the result.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Success		200	{object}	api.Beacons
// @Failure		403	{object}	api.Problem	"The master denied beacons.list"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Failure		503	{object}	api.Problem	"The minion did not answer"
// @Router		/minions/{id}/beacons [get]
func (h Inspection) beacons(c echo.Context) error { return serveMinion(c, h.Service.Beacons) }

// @ID			enableBeacon
// @Summary		Enable a minion's beacon
// @Description	Runs `beacons.enable_beacon` on the minion, as the caller, and gives that job when it is over.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		name	path		string	true	"The beacon's name"
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Success		200	{object}	api.Job	"The job. Its status says whether the minion did it"
// @Failure		403	{object}	api.Problem	"The master denied beacons.enable_beacon"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/beacons/{name}/enable [post]
func (h Inspection) enableBeacon(c echo.Context) error { return h.act(c, inspect.EnableBeacon) }

// @ID			disableBeacon
// @Summary		Disable a minion's beacon
// @Description	Runs `beacons.disable_beacon` on the minion, as the caller, and gives that job when it is over.
// @Tags		minions
// @Param		id	path		string	true	"The minion's exact id"
// @Param		name	path		string	true	"The beacon's name"
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Success		200	{object}	api.Job	"The job. Its status says whether the minion did it"
// @Failure		403	{object}	api.Problem	"The master denied beacons.disable_beacon"
// @Failure		404	{object}	api.Problem	"No such minion is accepted, or the caller may not see it"
// @Router		/minions/{id}/beacons/{name}/disable [post]
func (h Inspection) disableBeacon(c echo.Context) error { return h.act(c, inspect.DisableBeacon) }
