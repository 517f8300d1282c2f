package v1

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/saltgate/saltgate/api"
)

// exportPage is how many jobs are read at once.
const exportPage = 1000

// @ID			exportJobs
// @Summary		Export the job history
// @Description	Streams every job that listJobs would give, without returns. NDJSON has one Job on each line.
// @Description	In CSV, a cell that a spreadsheet would read as a formula or round as a number, such as a jid, starts with an apostrophe.
// @Tags		jobs
// @Produce		text/csv
// @Produce		application/x-ndjson
// @Param		format			query		string		true	"The file's format"				Enums(csv, ndjson)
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
// @Success		200				{file}		file		"The jobs, newest first"
// @Header		200				{string}	Content-Disposition	"Names the file"
// @Router		/jobs/export [get]
func (h Jobs) export(c echo.Context) error {
	q := readQuery(c)
	filter := jobFilter(q)
	if q.err != nil {
		return q.err
	}
	var write func([]api.Job) error
	for cursor := new(""); cursor != nil; {
		page, err := h.Service.List(c.Request().Context(), caller(c), filter, *cursor, exportPage)
		if err != nil {
			return err
		}
		if write == nil {
			write = beginExport(c.Response(), q.Get("format"))
		}
		if err := write(page.Items); err != nil {
			return err
		}
		cursor = page.NextCursor
	}
	return nil
}

func beginExport(w http.ResponseWriter, format string) func([]api.Job) error {
	mediaType, begin := "application/x-ndjson", beginNDJSON
	if format == "csv" {
		mediaType, begin = "text/csv; charset=utf-8", beginCSV
	}
	w.Header().Set(echo.HeaderContentType, mediaType)
	w.Header().Set(echo.HeaderContentDisposition, `attachment; filename="jobs.`+format+`"`)
	w.WriteHeader(http.StatusOK)
	return begin(w)
}

func beginNDJSON(w io.Writer) func([]api.Job) error {
	out := json.NewEncoder(w)
	return func(jobs []api.Job) error {
		for _, job := range jobs {
			if err := out.Encode(job); err != nil {
				return err
			}
		}
		return nil
	}
}

func beginCSV(w io.Writer) func([]api.Job) error {
	out := csv.NewWriter(w)
	rows := [][]string{{
		"jid", "kind", "fun", "arg", "kwarg", "tgt", "tgt_type", "user", "metadata", "test", "started_at", "ended_at",
		"parent_jid", "status", "expected", "succeeded", "failed", "pending", "no_response", "unknown",
		"killed", "source", "schedule",
	}}
	return func(jobs []api.Job) error {
		for _, job := range jobs {
			rows = append(rows, csvRow(job))
		}
		err := out.WriteAll(rows)
		rows = nil
		return err
	}
}

func csvRow(j api.Job) []string {
	stamp := func(t time.Time) string { return t.Format(time.RFC3339Nano) }
	return []string{
		textCell(j.JID), string(j.Kind), optionalCell(j.Fun, textCell), jsonCell(j.Arg), jsonCell(j.Kwarg),
		optionalCell(j.Tgt, textCell), optionalCell(j.TgtType, textCell), optionalCell(j.User, textCell),
		jsonCell(j.Metadata), strconv.FormatBool(j.Test),
		optionalCell(j.StartedAt, stamp), optionalCell(j.EndedAt, stamp),
		optionalCell(j.ParentJID, textCell), string(j.Status), optionalCell(j.Counts.Expected, strconv.Itoa),
		strconv.Itoa(j.Counts.Succeeded), strconv.Itoa(j.Counts.Failed), strconv.Itoa(j.Counts.Pending),
		strconv.Itoa(j.Counts.NoResponse), strconv.Itoa(j.Counts.Unknown), strconv.Itoa(j.Counts.Killed),
		optionalCell(j.Source, sourceCell), optionalCell(j.Schedule, textCell),
	}
}

func sourceCell(source api.JobSource) string { return string(source) }

func optionalCell[T any](v *T, format func(T) string) string {
	if v == nil {
		return ""
	}
	return format(*v)
}

func jsonCell(raw json.RawMessage) string {
	if !given(raw) {
		return ""
	}
	return textCell(string(raw))
}

// exactDigits is how many digits a spreadsheet keeps of a number.
const exactDigits = 15

// textCell keeps text from being run as a formula, or rounded as a number.
func textCell(text string) string {
	trimmed := strings.TrimSpace(text)
	formula := strings.IndexAny(trimmed, "=+-@") == 0 || strings.IndexAny(text, "\t\r\n") == 0
	if formula || len(text) > exactDigits && strings.Trim(text, "0123456789") == "" {
		return "'" + text
	}
	return text
}
