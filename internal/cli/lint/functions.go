package lint

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
)

// byNameOnly is the index of an argument that has no place among the positional ones.
const byNameOnly = -1

// targetFunction is a function of Salt's that takes a target or a target's type.
type targetFunction struct {
	context
	// tgtIndex and typeIndex are their places among its arguments.
	tgtIndex, typeIndex int
}

// targetFunctions holds the minions' functions and the runners. Both have a mine.get, with the same arguments.
var targetFunctions = map[string]targetFunction{
	"mine.get":          {inFunction("mine.get", target.Glob, mineType), 0, 2},
	"publish.publish":   {inFunction("publish.publish", target.Glob, peerType), 0, 3},
	"publish.full_data": {inFunction("publish.full_data", target.Glob, peerType), 0, 3},
	"match.filter_by":   {inFunction("match.filter_by", target.Compound, dataType), byNameOnly, 1},
	"match.search_by":   {inFunction("match.search_by", target.Compound, dataType), byNameOnly, 1},
	"saltutil.cmd":      {inClient, 0, 4},
	"saltutil.cmd_iter": {inClient, 0, 4},

	"cache.grains":          {inRunner, 0, 1},
	"cache.pillar":          {inRunner, 0, 1},
	"cache.mine":            {inRunner, 0, 1},
	"cache.clear_all":       {inRunner, 0, 1},
	"cache.clear_grains":    {inRunner, 0, 1},
	"cache.clear_mine":      {inRunner, 0, 1},
	"cache.clear_mine_func": {inRunner, 0, 1},
	"cache.clear_pillar":    {inRunner, 0, 1},
	"manage.up":             {inRunner, 0, 1},
	"manage.down":           {inRunner, 1, 2},
	"manage.status":         {inRunner, 1, 2},
	"manage.safe_accept":    {inRunner, 0, 1},
	"mine.update":           {inRunner, 0, 1},
	"network.wolmatch":      {inRunner, 0, 1},
	"salt.execute":          {inRunner, 0, 4},
	"ssh.cmd":               {inRunner, 0, 4},
	"state.graph":           {inRunner, 1, 2},
	"state.graph_highstate": {inRunner, 0, 1},
	"survey.diff":           {inRunner, 0, byNameOnly},
	"survey.hash":           {inRunner, 0, byNameOnly},
}

// otherRunner is any other runner that is given a tgt.
var otherRunner = targetFunction{inRunner, byNameOnly, byNameOnly}

// runnerCallers maps each function that calls a runner to its own name for that argument.
var runnerCallers = map[string]string{"saltutil.runner": "name", "publish.runner": "fun"}

func inFunction(name, defaultType string, alias func(string) string) context {
	return context{keyword: "tgt_type", defaultType: defaultType, otherwise: name + " refuses %s", alias: alias}
}

// mineType is the mine's own leniency: it takes two types in any case, and matches their pillar terms exactly.
func mineType(name string) string {
	if name == target.CompoundPillarExact {
		return target.Compound
	}
	if lower := strings.ToLower(name); lower == target.Pillar || lower == target.Compound {
		return lower
	}
	return ""
}

func peerType(name string) string {
	if strings.HasPrefix(name, "node") {
		return target.Nodegroup
	}
	return ""
}
