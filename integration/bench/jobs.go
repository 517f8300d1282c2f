package main

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/master/native"
	"github.com/saltgate/saltgate/normalize/value"
)

var _ = register(suite{Name: "Jobs", Run: benchJobs})

func benchJobs(ctx context.Context, b *bench) error {
	const pingBody = `{"fun": "test.ping", "tgt": "web1", "wait": true}`
	var pinged api.Job
	if err := b.V1.decode(ctx, http.MethodPost, "/jobs", pingBody, &pinged); err != nil {
		return err
	}
	bare, stop, err := barePing(ctx, b)
	if err != nil {
		return err
	}
	defer stop()
	succeeded := decoded(func(job api.Job) bool { return job.Status == api.JobSucceeded && job.Counts.Succeeded == 1 })
	ping := b.V1.post("/jobs", pingBody, succeeded)
	for _, c := range []comparison{{
		Name: "`test.ping` on one minion", Ours: ping, Aim: faster(1), Calls: 48, Budget: 5 * time.Second,
		Peer: b.SaltAPI.post("/", `{"client": "local", "fun": "test.ping", "tgt": "web1"}`, contains(`"web1": true`)),
	}, {
		Name: "`test.ping`, beside the master's own socket", Ours: ping, Peer: bare, Aim: adds(time.Millisecond),
		Budget: 12 * time.Second, Serial: true,
	}, {
		Name: "An asynchronous job", Aim: faster(4).and(throughput(4)), Calls: 32,
		Ours: b.V1.post("/jobs", `{"fun": "test.ping", "tgt": "web1"}`, contains(`"jid":"2`, `"expected":1`)),
		Peer: b.SaltAPI.post("/", `{"client": "local_async", "fun": "test.ping", "tgt": "web1"}`, contains(`"jid": "2`, `["web1"]`)),
	}, {
		Name: "A job read", Aim: faster(20),
		Ours: b.V1.get("/jobs/"+pinged.JID, succeeded), Peer: b.SaltAPI.get("/jobs/"+pinged.JID, contains(`"web1": true`)),
	}, {
		Name: "A job's returns", Aim: faster(20), Serial: true,
		Ours: b.V1.get("/jobs/"+pinged.JID+"/returns", contains(`"minion":"web1"`, `"value":true`)),
		Peer: b.SaltAPI.get("/jobs/"+pinged.JID, contains(`"web1": true`)),
	}} {
		if err := b.compare(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// barePing is the least that any gateway must do: publish with a user's token, and hear the return on the bus.
func barePing(ctx context.Context, b *bench) (ping side, stop func(), err error) {
	m, err := config.Load(b.ConfigDir)
	if err != nil {
		return ping, nil, err
	}
	link, err := native.New(config.NewSource(m), time.Minute, slog.New(slog.DiscardHandler))
	if err != nil {
		return ping, nil, err
	}
	token, err := link.Login(ctx, master.Credentials{Eauth: "file", Username: "admin", Password: "admin"})
	if err != nil {
		return ping, nil, err
	}
	listening, cancel := context.WithCancel(ctx)
	returns := make(returnTap, 1024)
	go link.Listen(listening, returns)
	call := func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		ack, err := link.Publish(ctx, master.Identity{Token: token.Value, User: token.Name},
			master.Publication{Tgt: "web1", TgtType: "glob", Fun: "test.ping", Arg: []any{}})
		for err == nil {
			select {
			case e := <-returns:
				if e.Data.Text("jid") == ack.JID {
					return value.JSON(e.Data.Get("return")), nil
				}
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, err
	}
	return side{Name: "bare publish", Call: call, Check: contains("true")}, func() { cancel(); link.Close() }, nil
}

// returnTap passes on the returns of the bus, as far as there is room.
type returnTap chan master.Event

func (returnTap) Connected()         {}
func (returnTap) Disconnected(error) {}

func (t returnTap) Event(e master.Event) {
	if strings.Contains(e.Tag, "/ret/") {
		select {
		case t <- e:
		default:
		}
	}
}
