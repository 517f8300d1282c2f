package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// describe gives a return as its reader may see it.
func (s *Service) describe(v view, r index.Return) api.Return {
	if !r.Answered {
		return api.Return{Minion: r.Minion, Status: r.Status, Value: value.JSON(nil), Error: whyUnanswered(v.job, r)}
	}
	ret := s.unpackReturn(v.job.Load.JID, r)
	described := normalize.Describe(v.job.Load, v.show(ret))
	described.Status = r.Status
	described.Withheld = !ret.Lost && v.withholds(r.Minion)
	return described
}

// whyUnanswered gives nil if the status says all that is known.
func whyUnanswered(job *summary.Job, r index.Return) *api.ReturnError {
	if r.Status == api.ReturnKilled {
		by, at := cmp.Or(job.KilledBy, "an unknown user"), job.KilledAt.UTC().Format(time.RFC3339)
		return &api.ReturnError{Kind: api.ErrorKilled, Message: fmt.Sprintf("killed by %s at %s", by, at)}
	}
	if r.Status == api.ReturnNoResponse && job.Load.Keyless(r.Minion) {
		return &api.ReturnError{Kind: api.ErrorNoKey, Message: "the master has no accepted key for this id"}
	}
	return nil
}

// outlineOf gives the outline of a return that has either that or its body.
func (s *Service) outlineOf(v view, r index.Return) summary.Outline {
	if !r.Answered {
		return summary.Outline{Return: s.describe(v, r)}
	}
	var o summary.Outline
	stored := r.Digest.Outline != nil && json.Unmarshal(r.Digest.Outline, &o) == nil
	if !stored {
		o = summary.NewOutline(v.job.Load, v.show(s.unpackReturn(v.job.Load.JID, r)))
	}
	o.Return.Minion = r.Minion
	o.Return.Status = r.Status
	o.Return.Withheld = v.withholds(r.Minion)
	if o.Return.Withheld || stored && v.job.KeepsSecrets() {
		o.Preview = "" // A stored one is masked, unless an earlier release stored it.
	}
	return o
}

// unpackReturn gives a damaged return as a lost one, so that it does not break a page.
func (s *Service) unpackReturn(jid string, r index.Return) normalize.Return {
	ret, err := s.bodies.Unpack(r)
	if err != nil {
		s.Log.Error("a return in the index is damaged", "jid", jid, "minion", r.Minion, "error", err)
		return normalize.Return{Minion: r.Minion, Lost: true}
	}
	return ret
}
