package jobs

import (
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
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
	choice := index.Choice{After: string(after), Status: q.Status, Brief: q.Brief, Limit: q.Limit}
	if q.Group != "" {
		choice.Group, err = s.parseGroup(job.seq, q.Group)
		if err != nil {
			return list, err
		}
	}
	var more bool
	if q.Brief {
		list.Items, more, err = s.briefReturns(ctx, job, choice, caller)
	} else {
		list.Items, more, err = s.wholeReturns(ctx, job, choice, caller)
	}
	if more {
		list.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(list.Items[len(list.Items)-1].Minion)))
	}
	return list, err
}

func (s *Service) briefReturns(
	ctx context.Context, job found, choice index.Choice, caller *auth.Caller,
) (items []api.Return, more bool, err error) {
	items = []api.Return{}
	limit := choice.Limit
	choice.Limit++ // One more row tells whether the page is the last.
	err = s.index.Returns(ctx, job.seq, choice, func(r index.Return) bool {
		more = len(items) == limit
		if !more {
			items = append(items, s.outlineOf(&job.Job, r, caller).Return)
		}
		return !more
	})
	return items, more, err
}

func (s *Service) wholeReturns(
	ctx context.Context, job found, choice index.Choice, caller *auth.Caller,
) (items []api.Return, more bool, err error) {
	page, err := s.index.ReturnPage(ctx, job.seq, choice, maxPageBytes)
	if err != nil {
		return nil, false, err
	}
	items = make([]api.Return, len(page.Returns))
	for i, r := range page.Returns {
		page.Returns[i].Body = nil // It can be collected as soon as it is decoded.
		items[i] = s.describe(&job.Job, r, caller)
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
		return api.Return{}, api.NotFound.Errorf("the minion %.256q neither answered job %s nor was expected to", minion, jid)
	} else if err != nil {
		return api.Return{}, err
	}
	return s.describe(&job.Job, r, caller), nil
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

// describe gives a return as the caller may see it.
func (s *Service) describe(job *summary.Job, r index.Return, caller *auth.Caller) api.Return {
	if !r.Answered {
		described := api.Return{Minion: r.Minion, Status: r.Status, Value: value.JSON(nil)}
		if _, missing := slices.BinarySearch(job.Load.Missing, r.Minion); missing {
			described.Error = &api.ReturnError{Kind: api.ErrorNoKey, Message: "the master has no accepted key for this id"}
		}
		return described
	}
	return s.describeAnswer(job, r, mayReadReturnsWhole(caller, job))
}

func (s *Service) describeAnswer(job *summary.Job, r index.Return, withPillar bool) api.Return {
	described := normalize.Describe(job.Load, s.readable(job, r, withPillar))
	described.Status = r.Status
	return described
}

func (s *Service) readable(job *summary.Job, r index.Return, withPillar bool) normalize.Return {
	ret := s.unpackReturn(job.Load.JID, r)
	if withPillar {
		return ret
	}
	return job.Masked(ret)
}

// outlineOf gives the outline of a return that has either that or its body.
func (s *Service) outlineOf(job *summary.Job, r index.Return, caller *auth.Caller) summary.Outline {
	if !r.Answered {
		return summary.Outline{Return: s.describe(job, r, caller)}
	}
	var o summary.Outline
	stored := r.Digest.Outline != nil && json.Unmarshal(r.Digest.Outline, &o) == nil
	if !stored {
		o = summary.NewOutline(job.Load, s.readable(job, r, mayReadReturnsWhole(caller, job)))
	}
	o.Return.Minion = r.Minion
	o.Return.Status = r.Status
	return o
}

// unpackReturn gives a damaged return as a lost one, so that it does not break a page.
func (s *Service) unpackReturn(jid string, r index.Return) normalize.Return {
	ret, err := summary.UnpackReturn(r)
	if err != nil {
		s.Log.Error("a return in the index is damaged", "jid", jid, "minion", r.Minion, "error", err)
		return normalize.Return{Minion: r.Minion, Lost: true}
	}
	return ret
}
