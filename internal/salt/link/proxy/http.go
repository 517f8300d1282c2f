package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxReply bounds one answer or one event.
const maxReply = 256 << 20

var (
	// errDenied is a 401 to a good session. Callers word it for the identity.
	errDenied = errors.New("denied")
	// errRaised is salt-api's answer to any exception that it has no status for.
	errRaised = errors.New("salt-api failed on it, and its log has the cause")
)

// request is one POST to salt-api.
type request struct {
	path, session string
	body          any
	timeout       time.Duration
	// write says that it may run something, so that a lost answer leaves the outcome unknown.
	write bool
	// yaml asks for the answer in YAML.
	yaml bool
}

// post sends a request once, and gives the "return" of the answer. Once sent, it is waited for even if ctx ends:
// salt-api goes on working on it either way.
func (l *Link) post(ctx context.Context, r request) (any, error) {
	body, err := l.exchange(ctx, context.WithoutCancel(ctx), r)
	if err != nil {
		return nil, err
	}
	answer, _ := value.ParsePythonJSON(body)
	if !value.AsMap(answer).Has("return") {
		return nil, lost(r.write, errors.New("the answer is not salt-api's JSON"))
	}
	return value.AsMap(answer).Get("return"), nil
}

// exchange waits for its turn under one context, and for the body of the answer under another.
func (l *Link) exchange(queued, sent context.Context, r request) ([]byte, error) {
	if err := l.inFlight.Enter(queued, r.write); err != nil {
		return nil, err
	}
	answered := false
	defer func() { l.inFlight.Leave(answered) }()
	letNextStart, err := l.stagger(queued)
	if err != nil {
		return nil, err
	}
	defer letNextStart()
	ctx, cancel := context.WithTimeout(sent, r.timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := l.send(ctx, r)
	if err != nil {
		return nil, lost(r.write && connected.Load(), err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, lost(r.write, err)
	}
	answered = response.StatusCode < http.StatusInternalServerError
	if response.StatusCode != http.StatusOK {
		return nil, refusal(r.write, response.StatusCode, body)
	}
	return body, nil
}

// send sends a request: a POST, or a GET if it has no body.
func (l *Link) send(ctx context.Context, r request) (*http.Response, error) {
	r = r.withoutSession()
	// A salt-api that serves an app takes a request without Accept for a browser's, and fails on its stream.
	method, header, body := http.MethodGet, http.Header{"Accept": {"*/*"}}, []byte(nil)
	if r.body != nil {
		method, body = http.MethodPost, value.JSON(r.body)
		header.Set("Content-Type", "application/json")
		header.Set("Accept", "application/json")
	}
	if r.yaml {
		header.Set("Accept", "application/x-yaml")
	}
	if r.session != "" {
		header.Set("X-Auth-Token", r.session)
	}
	out, err := http.NewRequestWithContext(ctx, method, l.root.JoinPath(r.path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = header
	return l.client.Do(out)
}

// lost gives the error for a request that got no usable answer.
func lost(mayHaveRun bool, cause error) error {
	if mayHaveRun {
		return protocol.Unknown(cause)
	}
	return api.MasterUnavailable.Errorf("the master cannot be reached through salt-api: %w", cause)
}

// errorParagraph is where CherryPy's error page gives the cause. A traceback may follow it.
var errorParagraph = regexp.MustCompile(`(?s)<p>(.*?)</p>`)

// refusal translates a status other than 200. salt-api gives 401 for a bad session and for a denial alike.
func refusal(write bool, status int, page []byte) error {
	var cause string
	if found := errorParagraph.FindSubmatch(page); found != nil {
		cause = fmt.Sprintf("%.300s", html.UnescapeString(string(found[1])))
	}
	says := func(text string) bool { return strings.Contains(cause, text) }
	switch {
	case status == http.StatusUnauthorized && (says("Authorization error") || says("occurred for user")):
		return errDenied
	case status == http.StatusUnauthorized:
		return protocol.ErrBadToken
	case status == http.StatusBadRequest && says("Client disabled"):
		return api.ClientDisabled.Errorf("saltgate goes through salt-api, which says: %s", cause)
	case status == http.StatusBadRequest:
		return api.InvalidRequest.Errorf("%s", cause)
	case status == http.StatusRequestEntityTooLarge:
		return api.TooLarge.Errorf("the request is larger than salt-api's max_request_body_size")
	case status < http.StatusInternalServerError:
		return api.MasterError.Errorf("salt-api's address answers %d %s %s", status, http.StatusText(status), cause)
	case status == http.StatusServiceUnavailable && says("Salt Master is not available"):
		return lost(false, errors.New("the master is not running"))
	case status == http.StatusInternalServerError && !bytes.Contains(page, []byte("<html")):
		return lost(write, errRaised)
	}
	return lost(write, fmt.Errorf("salt-api answers %d %s", status, http.StatusText(status)))
}

// first gives the answer to the one command that a request holds.
func first(answers any) any {
	if list, _ := answers.([]any); len(list) > 0 {
		return list[0]
	}
	return nil
}
