package main

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/master/native"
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
	link, err := native.New(config.NewSource(m), time.Minute, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer link.Close()
	token, err := link.Login(ctx, master.Credentials{Eauth: "file", Username: "admin", Password: "admin"})
	if err != nil {
		return err
	}
	listening, stop := context.WithCancel(ctx)
	defer stop()
	returns, as := make(returnTap, 1024), master.Identity{Token: token.Value, User: token.Name}
	go link.Listen(listening, returns)
	publish := func(ctx context.Context) (string, error) {
		ack, err := link.Publish(ctx, as, master.Publication{Tgt: "web1", TgtType: "glob", Fun: "test.ping", Arg: []any{}})
		return ack.JID, err
	}
	acknowledged := side{Name: bareCall, Check: contains("2"), Call: func(ctx context.Context) ([]byte, error) {
		jid, err := publish(ctx)
		return []byte(jid), err
	}}
	run := returns.side(`"args":[7]`, func(ctx context.Context) (string, error) {
		return link.Runner(ctx, as, master.Call{Fun: "test.arg", Arg: []any{int64(7)}})
	})
	return s.compareAll(ctx, comparison{
		Name: "`test.ping` on one minion", Ours: s.V1.post("/jobs", `{"wait": true, `+ping+`}`, succeeded), Peer: returns.side("true", publish),
		Aim: addsLittle(), Budget: 8 * time.Second, Serial: true, Starts: true,
	}, comparison{
		Name: "The runner `test.arg`", Ours: s.V1.post("/jobs", `{"kind": "runner", "fun": "test.arg", "arg": [7], "wait": true}`, succeeded), Peer: run,
		Aim: addsLittle(), Budget: 8 * time.Second, Serial: true,
	}, comparison{
		Name: "An asynchronous job", Ours: s.V1.post("/jobs", "{"+ping+"}", accepted), Peer: acknowledged,
		Aim: addsLittle(), Budget: 8 * time.Second, Serial: true, Starts: true, Leaves: true,
	})
}

// returnTap passes on the returns of the bus, as far as there is room.
type returnTap chan master.Event

func (returnTap) Connected()         {}
func (returnTap) Disconnected(error) {}

func (t returnTap) Event(e master.Event) {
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
