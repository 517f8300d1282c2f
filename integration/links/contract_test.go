package links_test

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// contract is what both links promise.
var contract = []testCase{
	{"ping", func(r *rig) { lab.Check(r, r.link.Ping(r.Context())) }},

	{"login", func(r *rig) {
		token, err := r.link.Login(r.Context(), credentials("webops"))
		lab.Check(r, err)
		r.equal([]any{token.Name, token.Eauth, token.HasAuthList}, "['webops', 'file', False]")
		if life := token.Expire.Sub(token.Start).Round(time.Minute); life != 12*time.Hour {
			r.Errorf("the token lives %v", life)
		}
		_, err = r.link.Login(r.Context(), link.Credentials{Eauth: "file", Username: "webops", Password: "wrong"})
		r.fails(err, api.Unauthenticated)
	}},

	{"a job runs as its caller, with its arguments intact", func(r *rig) {
		p := job("test.arg", "1", int64(1)<<62, value.NewMap("__kwarg__", true, "é", []any{nil, 2.5}))
		p.Options = value.NewMap("metadata", value.NewMap("ticket", "T-1"))
		ret := r.publish(r.login("webops"), p)
		r.equal(ret.Map("return").Get("args"), "['1', 4611686018427387904]")
		r.equal(ret.Map("return").Map("kwargs").Get("é"), "[None, 2.5]")
		r.equal(ret.Get("metadata"), "{'ticket': 'T-1'}")
		r.equal(r.await("salt/job/"+ret.Text("jid")+"/new").Get("user"), "'webops'")
	}},

	{"jobs sent at once each get their own answer", func(r *rig) {
		as := r.login("admin")
		acks := make([]link.Ack, 40)
		errs := make([]error, len(acks))
		var sending sync.WaitGroup
		for i := range acks {
			sending.Go(func() {
				p := job("test.echo", int64(i))
				p.Tgt, p.TgtType = []any{"web1"}, "list"
				acks[i], errs[i] = r.link.Publish(r.Context(), as, p)
			})
		}
		sending.Wait()
		lab.Check(r, errors.Join(errs...))
		for i, ack := range acks {
			r.equal(r.await("salt/job/"+ack.JID+"/ret/web1").Get("return"), value.Repr(i))
		}
	}},

	{"listed ids without a key are missing", func(r *rig) {
		publication := link.Publication{Tgt: "web1,gone", TgtType: "list", Fun: "test.ping"}
		ack, err := r.link.Publish(r.Context(), r.login("admin"), publication)
		lab.Check(r, err)
		r.equal([]any{ack.Minions, ack.Missing}, "[['web1'], ['gone']]")
	}},

	{"no match", func(r *rig) {
		p := job("test.ping")
		p.Tgt = "nobody*"
		_, err := r.link.Publish(r.Context(), r.login("admin"), p)
		r.fails(err, api.NoMatch)
	}},

	{"a runner's text stays text", func(r *rig) {
		args := []any{"1", "a: b # c", "", "[x]", "two\nlines 😀", int64(2)}
		ret := r.runner(r.login("admin"), link.Call{Fun: "test.arg", Arg: args, Kwarg: value.NewMap("n", "007")})
		r.equal(ret.Map("return").Get("args"), value.Repr(args))
		r.equal([]any{ret.Map("return").Map("kwargs").Get("n"), ret.Get("user")}, "['007', 'admin']")
	}},

	{"wheel takes named and positional arguments", func(r *rig) {
		as := r.login("admin")
		for _, call := range []link.Call{
			{Fun: "key.print", Kwarg: value.NewMap("match", "web1")},
			{Fun: "key.print", Arg: []any{"web1"}},
		} {
			result, err := r.link.Wheel(r.Context(), as, call)
			lab.Check(r, err)
			keys, _ := result.Return.(*value.Map)
			r.equal([]any{result.Success, keys.Map("minions").Has("web1")}, "[True, True]")
			r.equal(r.await("salt/wheel/"+result.JID+"/ret").Get("user"), "'admin'")
		}
		result, err := r.link.Wheel(r.Context(), as, link.Call{Fun: "key.print"})
		lab.Check(r, err)
		r.equal(result.Success, "False")
	}},

	{"a denial is not a bad token", func(r *rig) {
		r.refused(r.login("webops"), api.Forbidden)
		r.refused(link.Identity{Token: strings.Repeat("ab", 20), User: "admin"}, api.Unauthenticated)
		r.refused(link.Identity{User: "root"}, api.Unauthenticated)
	}},

	{"a caller cannot bring other credentials", func(r *rig) {
		as, other := r.login("webops"), credentials("admin")
		fields := value.NewMap("token", r.login("admin").Token, "eauth", other.Eauth, "username", other.Username,
			"password", other.Password, "user", "root", "__user__", "root", "cmd", "ping")
		p := job("grains.items")
		p.Options = fields
		_, err := r.link.Publish(r.Context(), as, p)
		r.fails(err, api.Forbidden)
		_, err = r.link.Wheel(r.Context(), as, link.Call{Fun: "key.list_all", Kwarg: fields})
		r.fails(err, api.Forbidden)
	}},

	{"a wheel call is allowed when its true arguments fit a rule's limits", func(r *rig) {
		as, web1 := r.login("limited"), value.NewMap("match", "web1")
		for _, call := range []link.Call{{Fun: "key.finger", Kwarg: web1}, {Fun: "key.print", Arg: []any{"web1"}}} {
			result, err := r.link.Wheel(r.Context(), as, call)
			lab.Check(r, err)
			r.equal([]any{result.Success, value.AsMap(result.Return).Map("minions").Has("web1")}, "[True, True]")
		}
		for _, call := range []link.Call{
			{Fun: "key.finger", Kwarg: value.NewMap("match", "*")},
			{Fun: "key.finger", Arg: []any{"*"}},
			{Fun: "key.print", Arg: []any{"*"}},
			{Fun: "key.print", Kwarg: value.NewMap("match", "*")},
			{Fun: "key.list_all", Kwarg: web1}, // The function would never get the keyword.
		} {
			_, err := r.link.Wheel(r.Context(), as, call)
			r.fails(err, api.Forbidden)
		}
		finger := link.Call{Fun: "key.finger", Arg: []any{"*"}, Kwarg: value.NewMap("kwarg", web1)}
		_, err := r.link.Wheel(r.Context(), as, finger)
		r.fails(err, api.InvalidRequest)
	}},

	{"a runner call is allowed when its true arguments fit a rule's limits", func(r *rig) {
		as, yes := r.login("limited"), value.NewMap("word", "yes")
		for _, call := range []link.Call{
			{Fun: "test.arg", Arg: []any{"no"}},
			{Fun: "test.arg", Kwarg: value.NewMap("word", "no")},
			{Fun: "test.arg", Arg: []any{"no"}, Kwarg: value.NewMap("arg", []any{"yes"}, "kwarg", yes)},
		} {
			_, err := r.link.Runner(r.Context(), as, call)
			r.fails(err, api.Forbidden)
		}
		for want, call := range map[string]link.Call{
			"{'args': ['yes'], 'kwargs': {}}":         {Fun: "test.arg", Arg: []any{"yes"}},
			"{'args': [], 'kwargs': {'word': 'yes'}}": {Fun: "test.arg", Kwarg: yes},
		} {
			if r.throughSaltAPI && lab.Release().ChecksOwnArguments() { // salt-api keeps them from the master's check.
				_, err := r.link.Runner(r.Context(), as, call)
				r.fails(err, api.Forbidden)
				continue
			}
			r.equal(r.runner(as, call).Get("return"), want)
		}
	}},

	{"saltgate's own identity", func(r *rig) {
		r.equal(r.publish(link.Self(), job("test.ping")).Get("return"), "True")
		r.equal(r.runner(link.Self(), link.Call{Fun: "test.arg"}).Get("success"), "True")
		result, err := r.link.Wheel(r.Context(), link.Self(), link.Call{Fun: "key.list_all"})
		lab.Check(r, err)
		r.equal(result.Success, "True")
	}},

	{"fire", func(r *rig) {
		lab.Check(r, r.link.Fire(r.Context(), "deploy/done", value.NewMap("build", int64(7))))
		data := r.await("deploy/done")
		r.equal([]any{data.Get("build"), data.Has("_stamp")}, "[7, True]")
		r.fails(r.link.Fire(r.Context(), "two\n\nparts", nil), api.InvalidRequest)
	}},

	{"revoke", func(r *rig) {
		as := r.login("admin")
		if _, err := r.link.CheckToken(r.Context(), as.Token); err != nil && !errors.Is(err, api.Unsupported) {
			r.Errorf("a good token gave %v", err)
		}
		lab.Check(r, r.link.Revoke(r.Context(), as.Token))
		lab.Check(r, r.link.Revoke(r.Context(), as.Token))
		_, err := r.link.CheckToken(r.Context(), as.Token)
		r.fails(err, api.Unauthenticated)
		r.refused(as, api.Unauthenticated)
	}},
}

// nativeContract is what salt-api cannot give.
var nativeContract = []testCase{
	{"a token tells its owner", func(r *rig) {
		token, err := r.link.CheckToken(r.Context(), r.login("webops").Token)
		lab.Check(r, err)
		r.equal(token.Name, "'webops'")
	}},

	{"neither a denial nor a revocation shows the token on the bus", func(r *rig) {
		as := r.login("webops")
		r.refused(as, api.Forbidden)
		lab.Check(r, r.link.Revoke(r.Context(), as.Token))
		r.publish(link.Self(), job("test.ping"))
		for _, m := range r.heard {
			if strings.Contains(value.Repr(m.Data), as.Token) {
				r.Errorf("the token is in %s", m.Tag)
			}
		}
	}},

	{"a restart of the master", func(r *rig) {
		as := r.login("admin")
		lab.Check(r, r.master.StopMinion("web1")) // On the tcp transport, a minion of Salt 3007 can miss the restart.
		lab.Check(r, r.master.Stop())
		r.awaitMessage("a gap", func(m *bus.Message) bool { return m.Gap != "" })
		r.refused(as, api.MasterUnavailable)
		r.fails(r.link.Fire(r.Context(), "lost", nil), api.MasterUnavailable)
		lab.Check(r, r.master.Restart(r.Context()))
		lab.Check(r, r.master.RestartMinion(r.Context(), "web1"))
		lab.Eventually(r, "the bus is connected again", r.bus.Connected)
		r.equal(r.publish(as, job("test.ping")).Get("return"), "True")
		r.equal(r.publish(link.Self(), job("test.ping")).Get("return"), "True")
	}},
}
