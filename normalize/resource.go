package normalize

import (
	"slices"
	"strings"
)

// The functions that a minion never passes on to its resources, though the master expects them to answer.
var minionOnlyFunctions = []string{
	"saltutil.find_job", "saltutil.is_running", "saltutil.running",
	"saltutil.kill_job", "saltutil.signal_job", "saltutil.term_job",
	"saltutil.sync_all", "saltutil.sync_grains", "saltutil.sync_modules", "sys.reload_modules",
}

var inlineFunctions = []string{"state.apply", "state.highstate", "state.single", "state.sls", "state.sls_id"}

// SkipsResources reports whether a function runs on minions only. So does a list of functions.
func SkipsResources(fun any) bool {
	name, single := fun.(string)
	return !single || slices.Contains(minionOnlyFunctions, name)
}

// RunsResourcesInline reports whether a minion runs a function for itself and then for each targeted resource, all in
// one process. It then sends the resources' returns and drops its own. Any other function gets a process for each.
func RunsResourcesInline(fun any) bool {
	name, _ := fun.(string)
	return slices.Contains(inlineFunctions, name)
}

// SkipsResources reports whether the job runs on minions only.
func (l Load) SkipsResources() bool { return l.Multi || SkipsResources(l.function()) }

// RunsResourcesInline reports whether a minion's own return is lost when the job also runs on its resources.
func (l Load) RunsResourcesInline() bool { return RunsResourcesInline(l.function()) }

// Bystanders gives those of the expected ids that the job was never meant to run on: the resources that its target
// took in, if its function skips resources. Resources still count where the job asked for them: by name or type,
// in a batch's waves, or with a target that has nothing else.
func (l Load) Bystanders(expected []string, isResource func(id string) bool) []string {
	if !l.SkipsResources() || l.BatchTotal > 0 {
		return nil
	}
	resources := slices.DeleteFunc(slices.Clone(expected), func(id string) bool { return !isResource(id) })
	if len(resources) == len(expected) {
		return nil
	}
	named, _ := l.Named()
	if l.TgtType == "compound" {
		text, _ := l.Tgt.(string)
		words := strings.Fields(text)
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "T@") }) {
			return nil
		}
		named = union(named, words)
	}
	return without(resources, named)
}
