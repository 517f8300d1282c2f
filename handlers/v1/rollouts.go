package v1

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/automation/rollout"
	"github.com/saltgate/saltgate/normalize/value"
)

// Rollouts serves jobs that run in waves.
type Rollouts struct {
	Service *rollout.Service
}

// Routes lists the operations.
func (h Rollouts) Routes() []Route {
	return []Route{
		{http.MethodPost, "/rollouts", h.create},
		{http.MethodGet, "/rollouts", h.list},
		{http.MethodGet, "/rollouts/:id", h.get},
		{http.MethodPost, "/rollouts/:id/cancel", h.cancel},
		{http.MethodPost, "/rollouts/:id/resume", h.resume},
	}
}

// @ID			createRollout
// @Summary		Run a job in waves
// @Description	Fixes the minions with a `test.ping` as the caller, then sends the job to one wave after another, as the caller.
// @Description	The rollout outlives the request and a restart. It needs `local_batch` in the master's netapi_enable_clients.
// @Tags		rollouts
// @Param		Idempotency-Key	header		string				false	"Makes a repeat of the request give the first rollout instead of another"
// @Param		body			body		api.RolloutRequest	true	"The job, and how to roll it out"
// @Success		200				{object}	api.Rollout			"With wait: the rollout has stopped"
// @Success		202				{object}	api.Rollout			"Without wait: the rollout has started"
// @Header		200,202			{string}	Location	"The path of the rollout"
// @Failure		403				{object}	api.Problem			"The master denied the ping or the first wave"
// @Failure		409				{object}	api.Problem			"The idempotency key was used for another rollout"
// @Failure		422				{object}	api.Problem			"The target matches no minion"
// @Router		/rollouts [post]
func (h Rollouts) create(c echo.Context) error {
	var body api.RolloutRequest
	if err := readBody(c, &body); err != nil {
		return err
	}
	job, err := jobRequest(body.JobRequest)
	if err != nil {
		return err
	}
	size, err := freeForm[any]("batch_size", "a count or a percentage", body.BatchSize)
	if err != nil {
		return err
	}
	key, err := idempotencyKey(c)
	if err != nil {
		return err
	}
	ctx := c.Request().Context()
	id, err := h.Service.Create(ctx, caller(c), rollout.Request{
		Job: job, BatchSize: value.Str(size), Pause: body.Pause, FailureLimit: body.FailureLimit, Key: key,
	})
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderLocation, Prefix+"/rollouts/"+id)
	if !body.Wait {
		return h.answer(c, http.StatusAccepted, id)
	}
	h.Service.Wait(ctx, caller(c), id)
	return h.answer(c, http.StatusOK, id)
}

// @ID			listRollouts
// @Summary		List rollouts
// @Description	Gives the rollouts that the caller may see, newest first: all with `@jobs`, and else their own.
// @Tags		rollouts
// @Param		limit	query		int		false	"The most items in a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor	query		string	false	"The previous page's next_cursor"
// @Success		200		{object}	api.RolloutList
// @Router		/rollouts [get]
func (h Rollouts) list(c echo.Context) error {
	return servePage(c, h.Service.List)
}

// @ID		getRollout
// @Summary	Read a rollout
// @Tags	rollouts
// @Param	id		path		string	true	"The rollout's id"
// @Param	wait	query		int		false	"Answer when the rollout has stopped, or after this many seconds"	minimum(0)	maximum(60)
// @Success	200		{object}	api.Rollout
// @Failure	404		{object}	api.Problem	"No such rollout, or none that the caller may see"
// @Router	/rollouts/{id} [get]
func (h Rollouts) get(c echo.Context) error {
	q := readQuery(c)
	wait := time.Duration(q.number("wait", 0)) * time.Second
	if q.err != nil {
		return q.err
	}
	waiting, cancel := context.WithTimeout(c.Request().Context(), wait)
	defer cancel()
	h.Service.Wait(waiting, caller(c), pathParam(c, "id"))
	return h.answer(c, http.StatusOK, pathParam(c, "id"))
}

// @ID			cancelRollout
// @Summary		Cancel a rollout
// @Description	Sends no further wave. One that is running goes on to its end, unless its job is killed.
// @Tags		rollouts
// @Param		id	path		string	true	"The rollout's id"
// @Success		200	{object}	api.Rollout
// @Failure		403	{object}	api.Problem	"The caller is not the owner, and may not kill jobs on every minion"
// @Failure		409	{object}	api.Problem	"The rollout has already stopped"
// @Router		/rollouts/{id}/cancel [post]
func (h Rollouts) cancel(c echo.Context) error { return h.change(c, h.Service.Cancel) }

// @ID			resumeRollout
// @Summary		Resume a rollout
// @Description	Goes on with the minions that have not started, under the caller's present login. If the failure limit stopped the rollout, it counts anew.
// @Tags		rollouts
// @Param		id	path		string	true	"The rollout's id"
// @Success		200	{object}	api.Rollout
// @Failure		403	{object}	api.Problem	"The caller is not the owner"
// @Failure		409	{object}	api.Problem	"The rollout is running, or has no minion left"
// @Router		/rollouts/{id}/resume [post]
func (h Rollouts) resume(c echo.Context) error { return h.change(c, h.Service.Resume) }

func (h Rollouts) change(c echo.Context, apply func(context.Context, *auth.Caller, string) error) error {
	if err := readBody(c, &struct{}{}); err != nil {
		return err
	}
	if err := apply(c.Request().Context(), caller(c), pathParam(c, "id")); err != nil {
		return err
	}
	return h.answer(c, http.StatusOK, pathParam(c, "id"))
}

func (h Rollouts) answer(c echo.Context, status int, id string) error {
	found, err := h.Service.Get(c.Request().Context(), caller(c), id)
	if err != nil {
		return err
	}
	return c.JSON(status, found)
}
