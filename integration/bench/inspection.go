package main

import (
	"context"
	"net/http"

	"github.com/saltgate/saltgate/api"
)

// These give web1 what inspectionCases read and switch. Nothing in them runs during a benchmark.
const (
	inspectedPillar = `mine_functions: {role: {mine_function: grains.get, key: role}}`
	inspectedConfig = `
schedule: {yearly: {function: test.ping, days: 365}}
beacons: {diskusage: [{/: 101%}, {interval: 86400}]}
`
)

// inspectionCases stand beside the calls with which SaltGUI shows the same.
func (s *site) inspectionCases(context.Context) ([]comparison, error) {
	const minion = "/minions/web1"
	slow := func(route string, ours side, lowstate, peerHas string) comparison {
		return comparison{
			Name: "`" + route + "`", Ours: ours, Peer: s.SaltAPI.post("/", lowstate, contains(peerHas)), Serial: true,
			Calls: 5,
		}
	}
	onWeb1 := func(fun, kwarg string) string {
		return `{"client": "local", "tgt": "web1", "fun": "` + fun + `", "kwarg": {` + kwarg + `}}`
	}
	read := func(what, has, lowstate string) comparison {
		return slow(http.MethodGet+" /minions/{id}/"+what, s.V1.get(minion+"/"+what, contains(has)), lowstate, `"web1"`)
	}
	done := decoded(func(job api.Job) bool { return job.Status == api.JobSucceeded })
	act := func(list, name, verb, fun string) comparison {
		return slow(http.MethodPost+" /minions/{id}/"+list+"/{name}/"+verb,
			s.V1.post(minion+"/"+list+"/"+name+"/"+verb, "{}", done), onWeb1(fun, `"name": "`+name+`"`), `"result": true`)
	}
	return []comparison{
		read("pillar", `"mine_functions"`, onWeb1("pillar.items", "")),
		read("mine", `"role"`, runner(`"fun": "cache.mine", "tgt": "web1"`)),
		read("running", `"items"`, onWeb1("saltutil.running", "")),
		read("schedules", `"yearly"`, onWeb1("schedule.list", "")),
		act("schedules", "yearly", "disable", "schedule.disable_job"),
		act("schedules", "yearly", "enable", "schedule.enable_job"),
		act("schedules", "yearly", "run", "schedule.run_job"),
		read("beacons", `"diskusage"`, onWeb1("beacons.list", "")),
		act("beacons", "diskusage", "disable", "beacons.disable_beacon"),
		act("beacons", "diskusage", "enable", "beacons.enable_beacon"),
	}, nil
}
