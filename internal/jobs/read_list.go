package jobs

import (
	"context"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
)

const cursorBase = 36

// Filter chooses jobs from the history. An empty field allows any value.
type Filter struct {
	Statuses []api.JobStatus
	Kind     api.JobKind
	// Fun, User and Minion are wildcard patterns.
	Fun, User, Minion string
	ParentJID         string
	// MinionStatus is the status that Minion must have in the job.
	MinionStatus api.ReturnStatus
	// Metadata holds entries as key=value, which are all required.
	Metadata []string
	// Since is included and Until is not.
	Since, Until time.Time
	// Housekeeping adds the jobs that are left out by default. Naming their function or parent does too.
	Housekeeping bool
}

// forIndex gives the filter, cut to what the caller may see.
func (f Filter) forIndex(caller *auth.Caller) (x index.Filter, err error) {
	if f.MinionStatus != "" && f.Minion == "" {
		return x, api.InvalidRequest.Errorf("minion_status needs minion; for the status of whole jobs, use status")
	}
	name := f.Fun
	if strings.HasPrefix(name, "*") { // A search for a part of the name, as in *jobs.list_job*.
		name = strings.Trim(name, "*")
	}
	named := name != "" && !strings.Contains(name, "*") && (&summary.Job{Load: namedLoad(name)}).Hidden()
	x = index.Filter{Minion: f.Minion, MinionStatus: f.MinionStatus, Since: f.Since, Until: f.Until}
	x.Shapes = index.Shapes{
		Kind: f.Kind, Fun: f.Fun, User: f.User, Statuses: f.Statuses, Hidden: f.Housekeeping || named || f.ParentJID != "",
	}
	if !caller.Rights().ReadsAllJobs() {
		x.Owners = caller.OwnerNames()
	}
	x.Labels, err = f.labels()
	return x, err
}

// namedLoad is a job of the function, as a runner if only runners have its name.
func namedLoad(fun string) normalize.Load {
	if strings.HasPrefix(fun, "jobs.") {
		return normalize.Load{Kind: api.KindRunner, Fun: []string{fun}}
	}
	return normalize.Load{Kind: api.KindLocal, Fun: []string{fun}}
}

func (f Filter) labels() (labels []index.Term, err error) {
	switch {
	case len(f.Metadata) > api.MaxMetadataFilters:
		return nil, api.InvalidRequest.Errorf("at most %d metadata filters can be combined", api.MaxMetadataFilters)
	case utf8.RuneCountInString(f.Fun) > api.MaxFunFilterLength:
		return nil, api.InvalidRequest.Errorf("the fun filter is longer than %d characters", api.MaxFunFilterLength)
	case len(f.User) > api.MaxNameFilterBytes || len(f.Minion) > api.MaxNameFilterBytes:
		return nil, api.InvalidRequest.Errorf("the user or minion filter is longer than %d bytes", api.MaxNameFilterBytes)
	case f.ParentJID != "" && !normalize.ValidJID(f.ParentJID):
		return nil, invalidJID(f.ParentJID)
	case f.ParentJID != "":
		labels = append(labels, index.ParentLabel(f.ParentJID))
	}
	for _, entry := range f.Metadata {
		key, text, ok := strings.Cut(entry, "=")
		if !ok {
			return nil, api.InvalidRequest.Errorf("a metadata filter is key=value, not %.80q", entry)
		}
		labels = append(labels, index.MetadataLabel(key, text))
	}
	return labels, nil
}

// List gives a page of the jobs that the caller may see, newest first.
func (s *Service) List(ctx context.Context, caller *auth.Caller, f Filter, cursor string, limit int) (api.JobList, error) {
	history := s.History()
	list := api.JobList{Items: []api.Job{}, Current: history.Current}
	x, err := f.forIndex(caller)
	if cursor != "" && err == nil {
		x.Before, err = strconv.ParseInt(cursor, cursorBase, 64)
		if err != nil || x.Before <= 0 {
			err = badCursor(cursor)
		}
	}
	if err != nil {
		return list, err
	}
	rows, err := s.page(ctx, x, limit+1)
	if len(rows) > limit {
		rows = rows[:limit]
		list.NextCursor = new(strconv.FormatInt(rows[limit-1].Seq, cursorBase))
	}
	for _, row := range rows {
		if job, ok := s.unpack(row); ok {
			list.Items = append(list.Items, describeJob(caller, &job))
		}
	}
	if err == nil && len(rows) == 0 && cursor == "" {
		err = unread(history)
	}
	return list, err
}

// page reads a page of jobs that has every start and end that somebody has been told of.
func (s *Service) page(ctx context.Context, f index.Filter, limit int) ([]index.Row, error) {
	if f.Minion != "" {
		return s.pageOfMinions(ctx, f, limit)
	}
	unwritten, err := s.tracking.CatchUpForPage(ctx)
	if err != nil {
		return nil, err
	}
	return s.index.PageWith(ctx, f, unwritten, limit)
}

// unread is the error in place of an empty answer that only a job cache out of reach may have caused.
func unread(history api.HistoryStatus) error {
	if history.Error != nil && history.ReconciledAt == nil {
		return api.Unavailable.Errorf("%s", *history.Error)
	}
	return nil
}

// unpack leaves out a damaged row, so that it does not break a listing.
func (s *Service) unpack(row index.Row) (summary.Job, bool) {
	job, err := summary.Unpack(row)
	if err != nil {
		s.Log.Error("a damaged job is left out", "error", err)
	}
	return job, err == nil
}

func badCursor(cursor string) error {
	return api.InvalidRequest.Errorf("the cursor %.80q did not come from this list", cursor)
}
