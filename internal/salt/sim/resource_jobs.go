package sim

import (
	"fmt"
	"slices"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// resourceFunctions are those that a simulated resource has.
var resourceFunctions = []string{
	"test.ping", "test.echo", "test.version", "test.sleep", "test.true", "test.false",
	"grains.items", "grains.item", "grains.get",
}

// share is whom a minion, or one of its processes, runs a job for.
type share struct {
	itself    bool
	resources []target.Resource
}

// processes divides a minion's share of a job among its processes.
func (s share) processes(fun any) (parts []share) {
	if normalize.SkipsResources(fun) {
		s.resources = nil
	}
	if normalize.RunsResourcesInline(fun) && len(s.resources) > 0 {
		return []share{s}
	}
	if s.itself {
		parts = append(parts, share{itself: true})
	}
	for _, resource := range s.resources {
		parts = append(parts, share{resources: []target.Resource{resource}})
	}
	return parts
}

// returns counts those that one process sends.
func (s share) returns() int { return max(len(s.resources), 1) }

// runShare gives the returns of one process. As in Salt, one that also works for resources drops the minion's own.
func (e *execution) runShare(part share) (returns []*value.Map) {
	var own *value.Map
	if part.itself {
		own = e.run()
	}
	if len(part.resources) == 0 {
		return []*value.Map{own}
	}
	for _, resource := range part.resources {
		returns = append(returns, e.runOn(resource))
	}
	return returns
}

// runOn gives the return of a resource.
func (e *execution) runOn(resource target.Resource) *value.Map {
	grains, _ := resource.Grains.(*value.Map)
	own := *e
	own.minion = &minion{Minion: Minion{ID: resource.ID}, grains: grains}
	defer func() { e.clock = own.clock }()
	fun := e.job.Text("fun")
	if slices.Contains(resourceFunctions, fun) {
		return own.run()
	}
	text := fmt.Sprintf("Function '%s' is not supported for resource type '%s'.", fun, resource.Type)
	if !normalize.RunsResourcesInline(fun) {
		text += fmt.Sprintf(" Implement it in a '%sresource_*' execution module.", resource.Type)
	}
	ret := value.NewMap("cmd", "_return", "id", resource.ID, "return", text, "success", false, "retcode", int64(1),
		"out", "nested", "fun_args", e.job.Get("arg"))
	return merged(ret, e.job.Only("jid", "fun", "user", "metadata"))
}
