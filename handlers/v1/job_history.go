package v1

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs"
)

func jobFilter(q *query) jobs.Filter {
	f := jobs.Filter{
		Kind: api.JobKind(q.Get("kind")), Fun: q.filter("fun"), User: q.filter("user"), Minion: q.Get("minion"),
		MinionStatus: api.ReturnStatus(q.Get("minion_status")), ParentJID: q.Get("parent_jid"),
		Metadata: q.Values["metadata"],
		Since:    q.bound("since"), Until: q.bound("until"), Housekeeping: q.flag("housekeeping"),
	}
	for _, status := range q.Values["status"] {
		if !slices.Contains(f.Statuses, api.JobStatus(status)) {
			f.Statuses = append(f.Statuses, api.JobStatus(status))
		}
	}
	return f
}

// @ID			listJobs
// @Summary		List jobs
// @Description	Gives the jobs that the caller may see, newest first: all with `@jobs`, and else their own. Filters combine.
// @Tags		jobs
// @Param		status			query		[]string	false	"Jobs of any of these statuses"	Enums(running, succeeded, failed, killed, incomplete, unknown)
// @Param		kind			query		string		false	"Jobs of this kind"				Enums(local, runner, wheel)
// @Param		fun				query		string		false	"Jobs of this function, in which * stands for any text"
// @Param		user			query		string		false	"Jobs that the master recorded under this name, in any letter case. * stands for any text"
// @Param		minion			query		string		false	"Jobs that this minion answered or should have. An accepted minion's id may be in any letter case, with * for any text"
// @Param		minion_status	query		string		false	"With minion: jobs in which that minion has this status"	Enums(pending, succeeded, failed, killed, no_response, unknown)
// @Param		parent_jid		query		string		false	"Jobs that this orchestration started"
// @Param		metadata		query		[]string	false	"Jobs whose metadata has each of these entries, given as key=value"
// @Param		since			query		string		false	"Jobs that started at or after this time, date (midnight UTC) or age such as 24h"	format(date-time)
// @Param		until			query		string		false	"Jobs that started before this time, date (midnight UTC) or age such as 24h"	format(date-time)
// @Param		housekeeping	query		bool		false	"Also saltgate's own calls, job lookups and saltutil.find_job"
// @Param		limit			query		int			false	"The most items in a page"	minimum(1)	maximum(1000)	default(100)
// @Param		cursor			query		string		false	"The previous page's next_cursor"
// @Success		200				{object}	api.JobList
// @Failure		503				{object}	api.Problem	"Nothing was found, and the job cache has not been readable"
// @Router		/jobs [get]
func (h Jobs) list(c echo.Context) error {
	q := readQuery(c)
	filter := jobFilter(q)
	limit := q.limit()
	if q.err != nil {
		return q.err
	}
	list, err := h.Service.List(c.Request().Context(), caller(c), filter, q.Get("cursor"), limit)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, list)
}

// @ID			getJobStats
// @Summary		Count jobs by time and status
// @Description	Counts the jobs that the caller may see. The buckets are whole hours or days of UTC, at most 1000, and the period is widened to them unless it is `exact`.
// @Tags		jobs
// @Param		interval		query		string	false	"The length of a bucket"	Enums(hour, day)	default(hour)
// @Param		since			query		string	false	"The start of the period: a time, date or age. Default: 24 intervals before its end"	format(date-time)
// @Param		until			query		string	false	"The end of the period. Default: now"	format(date-time)
// @Param		exact			query		bool	false	"Count only the part of the first and last bucket that lies in the period"
// @Param		kind			query		string	false	"Jobs of this kind"												Enums(local, runner, wheel)
// @Param		fun				query		string	false	"Jobs of this function, in which * stands for any text"
// @Param		user			query		string	false	"Jobs that the master recorded under this name, in any letter case. * stands for any text"
// @Param		housekeeping	query		bool	false	"Also saltgate's own calls, job lookups and saltutil.find_job"
// @Success		200				{object}	api.JobStats
// @Router		/stats/jobs [get]
func (h Jobs) stats(c echo.Context) error {
	q := readQuery(c)
	filter := jobFilter(q)
	buckets := jobs.Buckets{Length: time.Hour, Exact: q.flag("exact")}
	if q.Get("interval") == "day" {
		buckets.Length = 24 * time.Hour
	}
	if q.err != nil {
		return q.err
	}
	stats, err := h.Service.Stats(c.Request().Context(), caller(c), filter, buckets)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, stats)
}

// @ID		getHistoryStatus
// @Summary	Tell how far the job history agrees with the master's job cache
// @Tags	jobs
// @Success	200	{object}	api.HistoryStatus
// @Router	/stats/history [get]
func (h Jobs) history(c echo.Context) error {
	return c.JSON(http.StatusOK, h.Service.History())
}
