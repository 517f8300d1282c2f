package saltapi

import (
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// credentialHeaders stay off the bus, where every reactor and event returner would see them.
var credentialHeaders = []string{tokenHeader, "Cookie", "Authorization", "Proxy-Authorization"}

// hook puts a request on the master's bus, for reactors.
func (h *Handler) hook(r *request) (any, error) {
	headers := value.NewMap("Remote-Addr", r.remoteIP(), "Host", r.Host)
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if !slices.Contains(credentialHeaders, name) && !headers.Has(name) {
			headers.Append(name, value.FromBytes([]byte(strings.Join(r.Header[name], ", "))))
		}
	}
	post := r.data
	if !value.Truthy(post) {
		post = value.NewMap()
	} else if object, ok := post.(*value.Map); ok && object.Has("arg") {
		object.Set("arg", netapi.AsList(object.Get("arg"))) // salt-api treats every body as a lowstate, and reactors expect it.
	}
	err := h.salt.Hook(r.Context(), r.caller, r.rest, value.NewMap("body", value.FromBytes(r.raw), "post", post, "headers", headers))
	return value.NewMap("success", true), err
}
