package main

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/native"
	"github.com/saltgate/saltgate/normalize/value"
)

const bareCall = "bare call"

// compareWithBare times the least that any gateway must do: send with a user's token, and hear the return on the bus.
func (s *site) compareWithBare(ctx context.Context) error {
	if !s.usual {
		return nil
	}
	m, err := config.Load(s.ConfigDir)
	if err != nil {
		return err
	}
	master, err := native.New(config.NewSource(m), time.Minute, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer master.Close()
	token, err := master.Login(ctx, link.Credentials{Eauth: "file", Username: "admin", Password: "admin"})
	if err != nil {
		return err
	}
	listening, stop := context.WithCancel(ctx)
	defer stop()
	returns, as := make(returnTap, 1024), link.Identity{Token: token.Value, User: token.Name}
	go master.Listen(listening, returns)
	publish := func(ctx context.Context) (string, error) {
		publication := link.Publication{Tgt: "web1", TgtType: "glob", Fun: "test.ping", Arg: []any{}}
		ack, err := master.Publish(ctx, as, publication)
		return ack.JID, err
	}
	acknowledged := side{Name: bareCall, Check: contains("2"), Call: func(ctx context.Context) ([]byte, error) {
		jid, err := publish(ctx)
		return []byte(jid), err
	}}
	run := returns.side(`"args":[7]`, func(ctx context.Context) (string, error) {
		return master.Runner(ctx, as, link.Call{Fun: "test.arg", Arg: []any{int64(7)}})
	})
	wheel := side{Name: bareCall, Check: contains("web1"), Call: func(ctx context.Context) ([]byte, error) {
		result, err := master.Wheel(ctx, as, link.Call{Fun: "key.print", Kwarg: value.NewMap("match", "web1")})
		return value.JSON(result.Return), err
	}}
	// The difference is a fraction of what one call varies by, so it takes many.
	added := func(name, body string, check func([]byte) error, bare side) comparison {
		return comparison{
			Name: name, Ours: s.V1.post("/jobs", body, check), Peer: bare, Aim: withinATenth(),
			Calls: 300, Budget: 30 * time.Second, Serial: true, Starts: true,
		}
	}
	async := added("An asynchronous job", "{"+ping+"}", accepted, acknowledged)
	async.Budget = 12 * time.Second
	async.Leaves = true
	return s.compareAll(ctx,
		added("`test.ping` on one minion", `{"wait": true, `+ping+`}`, succeeded, returns.side("true", publish)),
		added("The runner `test.arg`", `{"kind": "runner", "fun": "test.arg", "arg": [7], "wait": true}`,
			succeeded, run),
		async,
		comparison{
			Name: "A wheel call", Ours: s.V1.post("/jobs", wheelJob, succeeded),
			Peer: wheel, Aim: withinATenth(), Budget: 2 * time.Second, Starts: true,
		},
	)
}

// returnTap passes on the returns of the bus, as far as there is room.
type returnTap chan link.Event

func (returnTap) Connected()         {}
func (returnTap) Disconnected(error) {}

func (t returnTap) Event(e link.Event) {
	if strings.Contains(e.Tag, "/ret") {
		select {
		case t <- e:
		default:
		}
	}
}

// side starts a job, and waits for its return.
func (t returnTap) side(want string, start func(context.Context) (jid string, err error)) side {
	return side{Name: bareCall, Check: contains(want), Call: func(ctx context.Context) ([]byte, error) {
		jid, err := start(ctx)
		for err == nil {
			select {
			case e := <-t:
				if e.Data.Text("jid") == jid {
					return value.JSON(e.Data.Get("return")), nil
				}
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, err
	}}
}
