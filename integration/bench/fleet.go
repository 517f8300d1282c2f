package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
)

func (s *site) fleetCases(context.Context) ([]comparison, error) {
	const page = 100
	last := fleetID(s.minions - 1)
	fullPage := decoded(func(list api.MinionList) bool {
		return len(list.Items) == page && len(list.Items[0].Grains) > len("null")
	})
	// salt-api has no pages. This many minions are those of one.
	pageOfGrains := s.SaltAPI.post("/", runner(`"fun": "cache.grains", "tgt": "*000??.*"`),
		counts(`"machine_id"`, page))
	key, err := fleettest.NewKey()
	// Salt's reject and delete compare each cached minion with each key, so these go beside the same call through
	// salt-api.
	change := func(method, body, fun string, ours, peer func([]byte) error) comparison {
		pending := func(ask func(id string) call) func(context.Context) (call, error) {
			return func(context.Context) (call, error) {
				id := "pending-" + rand.Text()
				return ask(id), fleettest.Write(fleettest.Master(s.ConfigDir).KeyPath("minions_pre", id), key)
			}
		}
		return comparison{
			Name: "`" + method + " /keys/{id}`, beside `" + fun + "`", Serial: true, Calls: 10,
			Ours: s.V1.prepared(method, "/keys/ID", ours,
				pending(func(id string) call { return s.V1.calling(method, "/keys/"+id, body) })),
			Peer: s.SaltAPI.prepared(http.MethodPost, "/", peer, pending(func(id string) call {
				return s.SaltAPI.calling(http.MethodPost, "/",
					`{"client": "wheel", "fun": "`+fun+`", "match": {"minions_pre": ["`+id+`"]}}`)
			})),
		}
	}
	return []comparison{
		beside("`GET /minions`: 100 with all grains", s.V1.get("/minions", fullPage), pageOfGrains, faster(100)),
		alone("`GET /minions`: 100 with two grains", s.V1.get("/minions?grains=os,roles", fullPage)),
		beside("`GET /minions/{id}`", s.V1.get("/minions/"+last, contains(`"fqdn":"`+last+`"`)),
			s.SaltAPI.post("/", runner(`"fun": "cache.grains", "tgt": "`+last+`"`), contains(`"fqdn": "`+last+`"`)),
			faster(100)),
		beside("`GET /minions/{id}/top`", s.V1.get("/minions/web1/top", counts(`"sls":`, 2)),
			s.SaltAPI.post("/", `{"client": "local", "tgt": "web1", "fun": "state.show_top"}`,
				contains(`["core", "nginx"]`)),
			faster(100)),
		alone("`GET /resources`, of a fleet that has none", s.V1.get("/resources", contains(`"items":[]`))),
		alone("`POST /targets/preview`", s.preview()),
		alone("`GET /stats/minions`",
			s.V1.get("/stats/minions?grain=os", contains(fmt.Sprintf(`"value":"Rocky","count":%d`, s.minions/3)))),
		alone("`GET /grains`", s.V1.get("/grains", contains(`"kernelrelease"`))),
		alone("`GET /top`", s.V1.get("/top", contains(`"tgt":"role:web"`))),
		alone("`GET /nodegroups`", s.V1.get("/nodegroups", contains(`"prod-db"`))),
		alone("`GET /functions`", s.V1.get("/functions?minion=web1&prefix=test.", contains(`"test.ping"`))),
		beside("`GET /keys`: 100 with fingerprints, beside `key.finger`",
			s.V1.get("/keys", counts(`"fingerprint":"`, page)),
			s.SaltAPI.post("/", `{"client": "wheel", "fun": "key.finger", "match": "*000??.*"}`,
				counts(fleetDomain+`": "`, page)),
			faster(100)),
		change(http.MethodPut, `{"status": "rejected"}`, "key.reject_dict", contains(`"status":"rejected"`),
			contains(`"return": {"minions_rejected": ["pending-`)),
		change(http.MethodDelete, "", "key.delete_dict", isEmpty, contains(`"return": {}`, `"success": true`)),
	}, err
}

func (s *site) preview() side {
	return s.V1.post("/targets/preview", fmt.Sprintf(`{"tgt": %q, "tgt_type": "compound"}`, threeTerms),
		decoded(func(p api.Preview) bool { return slices.Equal(p.Matched, s.matching) }))
}

// checkMinions answers each line, in a process that stays, as a worker of the master does.
const checkMinions = `
import json, sys, salt.config, salt.utils.minions
check = salt.utils.minions.CkMinions(salt.config.master_config(sys.argv[1] + "/master"))
for line in sys.stdin:
    print(json.dumps(check.check_minions(line.strip(), "compound")["minions"]), flush=True)`

func (s *site) comparePreview(ctx context.Context) error {
	python := lab.SaltPython(ctx, "-c", checkMinions, s.ConfigDir)
	ask, askErr := python.StdinPipe()
	printed, printedErr := python.StdoutPipe()
	if err := errors.Join(askErr, printedErr, python.Start()); err != nil {
		return err
	}
	answers := bufio.NewReader(printed)
	err := s.compare(ctx, comparison{
		Name: "`POST /targets/preview` of `" + threeTerms + "`",
		Ours: s.preview(),
		Peer: side{
			Name: "check_minions",
			Call: func(context.Context) ([]byte, error) {
				if _, err := io.WriteString(ask, threeTerms+"\n"); err != nil {
					return nil, err
				}
				return answers.ReadBytes('\n')
			},
			Check: decoded(func(ids []string) bool {
				ids = slices.DeleteFunc(ids, unknownToCache)
				slices.Sort(ids)
				return slices.Equal(ids, s.matching)
			}),
		},
		Aim: faster(100), Serial: true,
	})
	return errors.Join(err, ask.Close(), python.Wait())
}

// unknownToCache reports whether an id is that of a key without cached data, which Salt counts as a match.
func unknownToCache(id string) bool { return strings.HasPrefix(id, newKeyPrefix) }
