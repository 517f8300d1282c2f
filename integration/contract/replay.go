package contract

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// patience bounds one case, on a machine that may be busy.
const patience = 90 * time.Second

// Replayer sends the cases of one group to a server, in order.
type Replayer struct {
	url       string
	variables map[string]string
	sessions  map[string]string
}

// NewReplayer starts a group.
func NewReplayer(url string) *Replayer {
	return &Replayer{url, map[string]string{"nonce": "n" + rand.Text()[:8]}, map[string]string{}}
}

// Run sends a case, and says how the answer is wrong.
func (r *Replayer) Run(ctx context.Context, c Case) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for giveUp := time.Now().Add(patience / 3); ; time.Sleep(200 * time.Millisecond) {
		got, err := r.exchange(ctx, c.fields, expand(c.expectation(), r.variables).List("events"))
		if err != nil {
			return err
		}
		for name, path := range c.fields.Map("capture").Named() {
			r.variables[name] = got.pick(value.Str(path))
		}
		err = got.check(expand(c.expectation(), r.variables))
		if err == nil || !c.fields.Has("retry") || time.Now().After(giveUp) {
			return err
		}
	}
}

// exchange sends a step's request. If that opens a stream, it reads until the awaited events have come.
func (r *Replayer) exchange(ctx context.Context, step *value.Map, awaited []any) (*answer, error) {
	request, err := r.request(ctx, step)
	if err != nil {
		return nil, err
	}
	open := OpenEvents
	if step.Text("stream") == "websocket" {
		open = OpenSocket
	}
	stream, err := open(request)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	got := &answer{status: stream.Response.StatusCode, header: stream.Response.Header, opening: stream.Opening}
	if stream.Next == nil {
		got.body, err = io.ReadAll(stream.Response.Body)
		return got, err
	}
	for _, other := range step.List("meanwhile") {
		other, _ := other.(*value.Map)
		if _, err := r.exchange(ctx, other, nil); err != nil {
			return nil, err
		}
	}
	for !includes(got.events, awaited) {
		event, err := stream.Next()
		if err != nil {
			return nil, fmt.Errorf("after %d events, but not those awaited: %w", len(got.events), err)
		}
		got.events, got.body = append(got.events, event), value.AppendJSON(got.body, event)
	}
	return got, nil
}

func (r *Replayer) request(ctx context.Context, step *value.Map) (*http.Request, error) {
	headers := value.NewMap()
	if user := step.Text("user"); user != "" {
		if err := r.logIn(ctx, user); err != nil {
			return nil, err
		}
		r.variables["session"] = r.sessions[user]
		if !bytes.Contains(value.JSON(step.Map("request")), []byte("${session}")) {
			headers.Set("X-Auth-Token", r.sessions[user])
		}
	}
	recorded := expand(step.Map("request"), r.variables)
	body := recorded.Text("body")
	if recorded.Has("json") {
		body = string(value.JSON(recorded.Get("json")))
		headers.Set("Content-Type", "application/json")
	} else if recorded.Has("form") {
		body = recorded.Text("form")
		headers.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	address := r.url + recorded.Text("path")
	request, err := http.NewRequestWithContext(ctx, recorded.Text("method"), address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, set := range []*value.Map{headers, recorded.Map("headers")} {
		for name, text := range set.Named() {
			request.Header.Del(name)
			if text != nil {
				request.Header.Set(name, value.Str(text))
			}
		}
	}
	return request, nil
}

func (r *Replayer) logIn(ctx context.Context, user string) error {
	if r.sessions[user] != "" {
		return nil
	}
	credentials := value.NewMap("username", user, "password", user, "eauth", "file")
	login := value.NewMap("method", "POST", "path", "/login", "json", credentials)
	got, err := r.exchange(ctx, value.NewMap("request", login), nil)
	if err != nil {
		return err
	}
	r.sessions[user] = got.header.Get("X-Auth-Token")
	return got.check(value.NewMap("status", http.StatusOK))
}
