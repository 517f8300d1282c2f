package fleet_test

import (
	"context"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/internal/saltapi/shortcut"
	"github.com/saltgate/saltgate/normalize/value"
)

const declined = `"the master"`

func (h *harness) shortcut(user string, kind api.JobKind, fun string, kwarg ...any) any {
	call := &netapi.Call{Caller: h.as(user), Kind: kind, Fun: fun, Kwarg: value.NewMap(kwarg...)}
	master := func(context.Context, *netapi.Call) (any, error) { return "the master", nil }
	answer, err := shortcut.Fleet{Inventory: h.Service}.Shortcut(h.t.Context(), call, master)
	check(h.t, err)
	return answer
}

func TestShortcutAnswersKeyListings(t *testing.T) {
	h := newHarness(t, "")
	check(t, fleettest.Write(h.KeyPath("minions_pre", "Web9"), []byte("-----BEGIN\r\n\r\nabc\r\n-----END")))
	check(t, fleettest.Write(h.KeyPath("minions_pre", "app1"), nil))
	check(t, fleettest.Write(h.KeyPath("", "master.pub"), nil))
	wheel := func(fun string, kwarg ...any) any { return h.shortcut("admin", api.KindWheel, fun, kwarg...) }
	expectJSON(t, wheel("key.list_all"),
		`{"minions_pre":["app1","Web9"],"minions_rejected":[],"minions":["db1","new1","web1","web2"],`+
			`"minions_denied":[],"local":["master.pub"]}`)
	expectJSON(t, wheel("key.list", "match", "unaccepted"), `{"minions_pre":["app1","Web9"]}`)
	expectJSON(t, wheel("key.name_match", "match", "?eb9,db*"), `{"minions_pre":["Web9"],"minions":["db1"]}`)
	// The SHA-256 of "abc\n".
	expectJSON(t, wheel("key.finger", "match", "Web9"),
		`{"minions_pre":{"Web9":"ed:ea:af:f3:f1:77:4a:d2:88:86:73:77:0c:6d:64:09:7e:39:1b:c3:`+
			`62:d7:d6:fb:34:98:2d:df:0e:fd:18:cb"}}`)

	expectJSON(t, wheel("key.list"), declined)
	expectJSON(t, wheel("key.list_all", "match", "*"), declined)
	expectJSON(t, wheel("key.finger", "match", "*", "hash_type", "md5"), declined)
	expectJSON(t, wheel("key.accept", "match", "*"), declined)
	expectJSON(t, h.shortcut("webops", api.KindWheel, "key.list_all"), declined)
}

func TestShortcutAnswersCachedGrainsAsTheyAreNow(t *testing.T) {
	h := newHarness(t, "")
	h.stop() // Nothing watches the files.
	grains := func(user string, kwarg ...any) any { return h.shortcut(user, api.KindRunner, "cache.grains", kwarg...) }
	expectJSON(t, grains("admin", "tgt", "os:Arch", "tgt_type", "grain"), declined)
	check(t, h.Cache(minion("web1", "Arch", "dev")))
	expectJSON(t, grains("admin", "tgt", "os:Arch", "tgt_type", "grain"),
		`{"web1":{"os":"Arch","roles":["we","base","base"],"site":{"dc":"ams"}}}`)

	expectJSON(t, grains("webops", "tgt", "web1"), declined)
	expectJSON(t, grains("admin"), declined)
	expectJSON(t, grains("admin", "tgt", "web1", "tgt_type", "Glob"), declined)
	check(t, fleettest.Write(h.grainsPath("db1"), []byte{0xc1}))
	expectJSON(t, grains("admin", "tgt", "db1"), declined)
	expectJSON(t, grains("admin", "tgt", "os:Arch", "tgt_type", "grain"), declined)
}
