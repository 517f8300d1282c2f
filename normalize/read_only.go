package normalize

import "github.com/saltgate/saltgate/api"

// readOnlyFunctions are Salt's own runner and wheel functions that change nothing, whatever their arguments.
// A name that ends in * is a prefix.
var readOnlyFunctions = map[api.JobKind][]string{
	api.KindRunner: {
		"cache.grains", "cache.pillar", "cache.mine", "cache.list", "cache.fetch", "config.get", "doc.*",
		"fileserver.envs", "fileserver.file_list", "fileserver.dir_list", "fileserver.empty_dir_list",
		"fileserver.symlink_list", "jobs.active", "jobs.exit_success", "jobs.last_run", "jobs.list_job",
		"jobs.list_jobs", "jobs.list_jobs_filter", "jobs.lookup_jid", "jobs.print_job", "manage.alived",
		"manage.allowed", "manage.joined", "manage.list_not_state", "manage.list_state", "manage.not_alived",
		"manage.not_present", "manage.present", "manage.status", "manage.up", "manage.versions", "mine.get",
		"pillar.show_pillar", "pillar.show_top", "queue.list_*", "reactor.list", "sdb.get", "state.orchestrate_show_sls",
		"state.orch_show_sls", "test.arg", "test.metasyntactic", "test.raw_arg", "test.sleep",
	},
	api.KindWheel: {
		"config.values", "file_roots.find", "file_roots.list_env", "file_roots.list_roots", "file_roots.read",
		"key.finger", "key.finger_master", "key.list", "key.list_all", "key.master_key_str", "key.name_match",
		"key.print", "minions.connected", "pillar_roots.find", "pillar_roots.list_env", "pillar_roots.list_roots",
		"pillar_roots.read",
	},
}

// ReadOnly reports whether a function is known to change nothing. Of a minion's functions, none is.
func ReadOnly(kind api.JobKind, fun string) bool { return isAmong(readOnlyFunctions[kind], fun) }
