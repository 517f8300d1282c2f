package v1

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
)

// Jobs serves jobs, their returns and their history.
type Jobs struct {
	Service *jobs.Service
}

// Routes lists the operations.
func (h Jobs) Routes() []Route {
	return []Route{
		{http.MethodPost, "/jobs", h.create},
		{http.MethodGet, "/jobs", h.list},
		{http.MethodGet, "/jobs/export", h.export},
		{http.MethodGet, "/jobs/:jid", h.get},
		{http.MethodGet, "/jobs/:jid/actions", h.actions},
		{http.MethodGet, "/jobs/:jid/groups", h.groups},
		{http.MethodGet, "/jobs/:jid/returns", h.returns},
		{http.MethodGet, "/jobs/:jid/returns/:minion", h.oneReturn},
		{http.MethodPost, "/jobs/:jid/kill", h.kill},
		{http.MethodPost, "/jobs/:jid/rerun", h.rerun},
		{http.MethodGet, "/stats/jobs", h.stats},
		{http.MethodGet, "/stats/history", h.history},
	}
}

// @ID			createJob
// @Summary		Run a job
// @Description	Runs a function on minions, or as a runner or wheel function on the master. The master decides whether the caller may.
// @Description	The job is sent once. An error other than `outcome_unknown` means that it did not start.
// @Tags		jobs
// @Param		Idempotency-Key	header		string			false	"Makes a repeat of the request give the first job instead of another"
// @Param		body			body		api.JobRequest	true	"The job"
// @Success		200				{object}	api.Job			"With wait: the job is over"
// @Success		202				{object}	api.Job			"Without wait: the master has accepted the job"
// @Header		200,202			{string}	Location	"The path of the job"
// @Failure		403				{object}	api.Problem		"The master denied the job, or netapi_enable_clients lacks its client"
// @Failure		409				{object}	api.Problem		"The idempotency key was used for another job"
// @Failure		422				{object}	api.Problem		"The target matches no minion"
// @Failure		503				{object}	api.Problem		"The master cannot be reached, and nothing ran"
// @Failure		504				{object}	api.Problem		"The job was sent, and may have run"
// @Router		/jobs [post]
func (h Jobs) create(c echo.Context) error {
	var body api.JobRequest
	if err := readBody(c, &body); err != nil {
		return err
	}
	request, err := jobRequest(body)
	if err != nil {
		return err
	}
	return h.start(c, request, body.Wait)
}

// @ID			killJob
// @Summary		Kill a running job
// @Description	Runs `saltutil.kill_job`, as the caller, on the minions that have not answered, and gives that job.
// @Tags		jobs
// @Param		jid	path		string		true	"The job's id"
// @Success		202	{object}	api.Job		"The job that does the killing"
// @Header		202	{string}	Location	"The path of that job"
// @Failure		403	{object}	api.Problem	"The master denied saltutil.kill_job"
// @Failure		404	{object}	api.Problem	"No such job, or none that the caller may see"
// @Failure		409	{object}	api.Problem	"The job is not running on any minion"
// @Router		/jobs/{jid}/kill [post]
func (h Jobs) kill(c echo.Context) error {
	if err := readBody(c, &struct{}{}); err != nil {
		return err
	}
	request, err := h.Service.KillRequest(c.Request().Context(), caller(c), pathParam(c, "jid"))
	if err != nil {
		return err
	}
	return h.start(c, request, false)
}

// @ID			rerunJob
// @Summary		Run a job again
// @Description	Runs the same function with the same arguments, as the caller, on the minions that were recorded for the job.
// @Tags		jobs
// @Param		jid				path		string				true	"The first job's id"
// @Param		Idempotency-Key	header		string				false	"Makes a repeat of the request give the first rerun instead of another"
// @Param		body			body		api.RerunRequest	true	"Which minions"
// @Success		200				{object}	api.Job				"With wait: the new job is over"
// @Success		202				{object}	api.Job				"Without wait: the master has accepted the new job"
// @Header		200,202			{string}	Location	"The path of the job"
// @Failure		403				{object}	api.Problem			"The master denied the job, or it has somebody else's inline pillar"
// @Failure		404				{object}	api.Problem			"No such job, or none that the caller may see"
// @Failure		409				{object}	api.Problem			"The job is running, has no such minions, or its arguments were not kept whole"
// @Router		/jobs/{jid}/rerun [post]
func (h Jobs) rerun(c echo.Context) error {
	var body api.RerunRequest
	if err := readBody(c, &body); err != nil {
		return err
	}
	request, err := h.Service.RerunRequest(c.Request().Context(), caller(c), pathParam(c, "jid"), body.On)
	if err != nil {
		return err
	}
	return h.start(c, request, body.Wait)
}

// @ID			getJobActions
// @Summary		Tell what the caller may do with a job
// @Description	Foresees the answers of kill and rerun from the caller's rights. It sends nothing.
// @Tags		jobs
// @Param		jid	path		string	true	"The job's id"
// @Success		200	{object}	api.JobActions
// @Failure		404	{object}	api.Problem	"No such job, or none that the caller may see"
// @Router		/jobs/{jid}/actions [get]
func (h Jobs) actions(c echo.Context) error {
	actions, err := h.Service.Actions(c.Request().Context(), caller(c), pathParam(c, "jid"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, actions)
}

// start sends a job, and answers with it.
func (h Jobs) start(c echo.Context, request jobs.Request, wait bool) (err error) {
	request.Key, err = idempotencyKey(c)
	if err != nil {
		return err
	}
	if !wait {
		request.Client = string(request.Kind) + "_async"
	}
	request.Stream = wait && request.Kind != api.KindLocal
	run, err := h.Service.Start(c.Request().Context(), caller(c), request)
	if err != nil {
		return err
	}
	defer run.Close()
	c.Response().Header().Set(echo.HeaderLocation, Prefix+"/jobs/"+run.JID)
	if !wait {
		return c.JSON(http.StatusAccepted, run.Job())
	}
	job, err := run.Result(c.Request().Context(), caller(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, job)
}

// @ID		getJob
// @Summary	Read a job
// @Tags	jobs
// @Param	jid		path		string	true	"The job's id"
// @Param	wait	query		int		false	"Answer when the job is over, or after this many seconds"	minimum(0)	maximum(60)
// @Success	200	{object}	api.Job
// @Failure	404	{object}	api.Problem	"No such job, or none that the caller may see"
// @Router	/jobs/{jid} [get]
func (h Jobs) get(c echo.Context) error {
	q := readQuery(c)
	wait := time.Duration(q.number("wait", 0)) * time.Second
	if q.err != nil {
		return q.err
	}
	job, err := h.Service.Job(c.Request().Context(), caller(c), pathParam(c, "jid"), wait)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, job)
}
