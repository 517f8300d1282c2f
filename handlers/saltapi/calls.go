package saltapi

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/internal/platform/readbudget"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

func (h *Handler) welcome(*request) (any, error) {
	return value.NewMap("return", "Welcome", "clients", netapi.Clients), nil
}

// runAll runs lowstates in order, as the session's owner or else by the credentials in each. The first failure ends it.
func (h *Handler) runAll(r *request, lows ...*value.Map) ([]any, error) {
	// As in salt-api, a client that hangs up, or a proxy that loses patience, does not leave a batch half done.
	ctx := link.Detach(r.Context())
	results := []any{}
	for done, low := range lows {
		if !strings.HasPrefix(low.Text("fun"), "jobs.") {
			// This may run for hours. If an earlier lowstate read a large return, other readers must not wait so long.
			readbudget.Release(ctx)
		}
		more, err := h.salt.Run(ctx, r.sender(), low)
		if err != nil && done > 0 {
			return nil, afterOthersRan(err, done)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// runOne is for the clients that give exactly one result: all but local_batch.
func (h *Handler) runOne(r *request, low *value.Map) (any, error) {
	results, err := h.runAll(r, low)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func (h *Handler) run(r *request) (any, error) {
	lows, err := r.lowstates()
	if err != nil {
		return nil, err
	}
	results, err := h.runAll(r, lows...)
	return value.NewMap("return", results), err
}

func (h *Handler) minions(r *request) (any, error) {
	tgt := cmp.Or(r.params.Get("mid"), "*")
	results, err := h.runAll(r, value.NewMap("client", "local", "tgt", tgt, "fun", "grains.items"))
	return value.NewMap("return", results), err
}

// submit starts jobs without waiting, and links to each.
func (h *Handler) submit(r *request) (any, error) {
	lows, err := r.lowstates()
	if err != nil {
		return nil, err
	}
	for _, low := range lows {
		low.Set("client", "local_async")
	}
	results, err := h.runAll(r, lows...)
	if err != nil {
		return nil, err
	}
	links := []any{}
	for _, result := range results {
		if job, _ := result.(*value.Map); job.Has("jid") {
			links = append(links, value.NewMap("href", "/jobs/"+job.Text("jid")))
		}
	}
	r.out.Status = http.StatusAccepted
	return value.NewMap("return", results, "_links", value.NewMap("jobs", links)), nil
}

func (h *Handler) jobs(r *request) (any, error) {
	jid := r.params.Get("jid")
	if jid == "" {
		results, err := h.runAll(r, value.NewMap("client", "runner", "fun", "jobs.list_jobs"))
		return value.NewMap("return", results), err
	}
	result, err := h.runOne(r, value.NewMap("client", "runner", "fun", "jobs.list_job", "jid", jid))
	if err != nil {
		return nil, err
	}
	job, ok := result.(*value.Map)
	if !ok {
		return nil, refusal(http.StatusInternalServerError, value.Str(result))
	}
	returns := value.NewMap()
	for minion, stored := range job.Map("Result").All() {
		stored, _ := stored.(*value.Map)
		returns.Append(minion, stored.Get("return"))
	}
	return value.NewMap("info", []any{job}, "return", []any{returns}), nil
}
