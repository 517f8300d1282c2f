package saltapi

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/internal/saltapi/webhook"
	"github.com/saltgate/saltgate/normalize/value"
)

// credentialHeaders stay off the bus, where every reactor and event returner would see them.
var credentialHeaders = []string{tokenHeader, "Cookie", "Authorization", "Proxy-Authorization"}

func (h *Handler) checkSignature(r *request) error {
	proof := h.secrets.Verify(r.Header, r.raw, time.Now())
	if proof == "" {
		return errNoSession
	}
	audit.Identify(r.Context(), "", proof)
	return nil
}

// hook puts a request on the master's bus, for reactors.
func (h *Handler) hook(r *request) (any, error) {
	withheld := credentialHeaders
	bySecret := false
	if len(h.secrets) > 0 { // Without secrets of our own, a reactor may be checking the proofs.
		withheld = slices.Concat(withheld, webhook.ProofHeaders)
		bySecret = r.caller == nil
	}
	id, err := h.salt.Hook(r.Context(), r.caller, r.rest, r.hookData(withheld))
	if id != "" {
		r.out.Header().Set("X-Event-Id", id)
	}
	answer := value.NewMap("success", true)
	switch {
	case !bySecret: // salt-api's clients may compare the whole answer, so they get only the header.
	case id == "":
		answer.Set("id", nil)
	default:
		answer.Set("id", id)
	}
	return answer, err
}

func (r *request) hookData(withheld []string) *value.Map {
	headers := value.NewMap("Remote-Addr", requestinfo.Client(r.Request), "Host", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if !slices.Contains(withheld, name) && !headers.Has(name) {
			headers.Append(name, value.FromBytes([]byte(strings.Join(r.Header[name], ", "))))
		}
	}
	post := r.data
	if !value.Truthy(post) {
		post = value.NewMap()
	} else if object, ok := post.(*value.Map); ok && object.Has("arg") {
		// salt-api treats every body as a lowstate, and reactors expect it.
		object.Set("arg", netapi.AsList(object.Get("arg")))
	}
	return value.NewMap("body", value.FromBytes(r.raw), "post", post, "headers", headers)
}
