package jobs

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
)

// maxPageBytes ends a page of returns early, however many were asked for.
const maxPageBytes = 4 << 20

// ReturnQuery asks for a page of a job's returns.
type ReturnQuery struct {
	// Status, if not empty, leaves out the other returns.
	Status api.ReturnStatus
	// Group, if not empty, is the id of the only group to give.
	Group string
	// Brief leaves out the values and states.
	Brief  bool
	Cursor string
	Limit  int
}

// Returns gives a page of a job's returns by minion id, with one for each minion that answered or should have.
func (s *Service) Returns(ctx context.Context, caller *auth.Caller, jid string, q ReturnQuery) (api.ReturnList, error) {
	list := api.ReturnList{Items: []api.Return{}}
	after, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil {
		return list, badCursor(q.Cursor)
	}
	job, err := s.written(ctx, caller, jid)
	if err != nil {
		return list, err
	}
	seen := s.viewOf(ctx, caller, &job.Job)
	choice := index.Choice{After: string(after), Status: q.Status, Brief: q.Brief, Limit: q.Limit}
	if q.Group != "" {
		group, err := s.parseGroup(job.seq, q.Group)
		if err != nil {
			return list, err
		}
		seen.chooseGroup(&choice, group)
	}
	var more bool
	if q.Brief {
		list.Items, more, err = s.briefReturns(ctx, job, choice, seen)
	} else {
		list.Items, more, err = s.wholeReturns(ctx, job, choice, seen)
	}
	if more {
		list.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(list.Items[len(list.Items)-1].Minion)))
	}
	return list, err
}

func (s *Service) briefReturns(
	ctx context.Context, job found, choice index.Choice, seen view,
) (items []api.Return, more bool, err error) {
	items = []api.Return{}
	limit := choice.Limit
	choice.Limit++ // One more row tells whether the page is the last.
	err = s.index.Returns(ctx, job.seq, choice, func(r index.Return) bool {
		more = len(items) == limit
		if !more {
			items = append(items, s.outlineOf(seen, r).Return)
		}
		return !more
	})
	return items, more, err
}

func (s *Service) wholeReturns(
	ctx context.Context, job found, choice index.Choice, seen view,
) (items []api.Return, more bool, err error) {
	page, err := s.index.ReturnPage(ctx, job.seq, choice, maxPageBytes)
	if err != nil {
		return nil, false, err
	}
	items = make([]api.Return, len(page.Returns))
	for i, r := range page.Returns {
		page.Returns[i].Body = nil // It can be collected as soon as it is decoded.
		items[i] = s.describe(seen, r)
	}
	return items, page.More, nil
}

// Return gives one minion's return.
func (s *Service) Return(ctx context.Context, caller *auth.Caller, jid, minion string) (api.Return, error) {
	job, err := s.written(ctx, caller, jid)
	if err != nil {
		return api.Return{}, err
	}
	r, err := s.index.BudgetedReturn(ctx, job.seq, minion)
	if errors.Is(err, sql.ErrNoRows) {
		return api.Return{}, api.NotFound.Errorf("the minion %.256q neither answered job %s nor was expected to",
			minion, jid)
	} else if err != nil {
		return api.Return{}, err
	}
	return s.describe(s.viewOf(ctx, caller, &job.Job), r), nil
}

// written gives a job that the caller may see, once its returns are in the index.
func (s *Service) written(ctx context.Context, caller *auth.Caller, jid string) (found, error) {
	job, err := s.visible(ctx, caller, jid)
	if err != nil {
		return job, err
	}
	return s.inIndex(ctx, job)
}

func (s *Service) inIndex(ctx context.Context, job found) (found, error) {
	if job.seq != 0 {
		return job, nil
	}
	if err := s.tracking.CatchUp(ctx); err != nil {
		return job, err
	}
	return s.stored(ctx, job.Load.JID)
}
