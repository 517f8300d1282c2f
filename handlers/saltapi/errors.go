package saltapi

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/requestinfo"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// page is a failure as CherryPy shows it. Clients take the message from the page's first
// paragraph and compare it, so a cause that salt-api does not give goes in a second one.
type page struct {
	status  int
	message string
	cause   error
}

func (p *page) Error() string { return p.message }

func (p *page) invitesRetry() bool {
	return p.status == http.StatusServiceUnavailable || p.status == http.StatusTooManyRequests
}

func refusal(status int, message string) error { return &page{status: status, message: message} }

var errNoSession = refusal(http.StatusUnauthorized, "No permission -- see authorization schemes")

// pageOf is the one place that gives errors their status.
func pageOf(err error) *page {
	if p, ok := errors.AsType[*page](err); ok {
		return p
	}
	known, ok := errors.AsType[*api.Error](err)
	if !ok {
		return &page{status: http.StatusInternalServerError, message: "An unexpected error occurred"}
	}
	p := &page{status: known.Code.Status(), message: known.Error()}
	switch {
	case errors.Is(err, netapi.ErrTimeout):
		p.status = http.StatusGatewayTimeout
	case known.Code == api.Forbidden:
		p.status = http.StatusUnauthorized
	case known.Code == api.ClientDisabled, known.Code == api.Unsupported, known.Code == api.Conflict:
		p.status = http.StatusBadRequest
	case known.Code == api.OutcomeUnknown, known.Code == api.MasterError:
		p.status = http.StatusInternalServerError // Proxies retry a 502, and the job may have run.
	}
	return p
}

// afterOthersRan gives a failure that a client must not simply retry, since the earlier
// lowstates of its request have run.
func afterOthersRan(err error, done int) error {
	p := *pageOf(err)
	p.cause = errors.Join(p.cause, fmt.Errorf("the %d lowstate(s) before this one have run", done))
	if p.invitesRetry() {
		p.status = http.StatusInternalServerError
		p.message = fmt.Sprintf("%s; %s", p.message, p.cause)
	}
	return fmt.Errorf("%w: %w", &p, err)
}

// fail logs a failed request and answers it.
func (h *Handler) fail(r *request, err error) {
	if r.Context().Err() != nil {
		return // The client has gone.
	}
	p := *pageOf(err)
	if p.status == http.StatusUnauthorized {
		p.cause = errors.Join(p.cause, r.caller.Lapse(), r.lapse)
	}
	h.logs.failed(r, p.status, err)
	if r.out.Committed {
		return
	}
	r.out.Status = p.status
	if p.invitesRetry() {
		r.out.Header().Set("Retry-After", "1")
	}
	if p.status != http.StatusInternalServerError {
		r.send("text/html;charset=utf-8", p.html(requestinfo.Of(r.Context()).ID))
		return
	}
	format, err := negotiate(r.Header.Get("Accept"))
	if err != nil {
		format = jsonType
	}
	_ = r.sendData(format, value.NewMap("status", p.status, "return", p.message)) // A number and a text always encode.
}

// quotes undoes the escaping of quotes, which mean nothing in a paragraph, and which clients look for as they are.
var quotes = strings.NewReplacer("&#39;", "'", "&#34;", `"`)

func (p *page) html(requestID string) []byte {
	paragraph := func(text string) string { return "<p>" + quotes.Replace(html.EscapeString(text)) + "</p>\n" }
	body := paragraph(p.message)
	if p.cause != nil {
		body += paragraph(p.cause.Error())
	}
	body += "<address>Request id: " + html.EscapeString(requestID) + "</address>\n"
	const layout = "<!DOCTYPE html>\n<html>\n<head><title>%[1]d %[2]s</title></head>\n" +
		"<body>\n<h2>%[1]d %[2]s</h2>\n%[3]s</body>\n</html>\n"
	return fmt.Appendf(nil, layout, p.status, http.StatusText(p.status), body)
}
