package config

import (
	"errors"
	"strings"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// A master on another host reports its settings as the result of a runner, which passes over its event bus and stays in
// its job cache. So it reports only those that saltgate uses there, and no secret.

// plainSettings are reported as they are. None may hold a secret.
var plainSettings = []string{
	"id", "append_domain", "user", "transport", "cachedir", "hash_type", "cluster_id", "cluster_peers",
	"request_channel_tries", "rest_timeout",

	"netapi_enable_clients", "netapi_allow_raw_shell", "keep_acl_in_token", "eauth_acl_module", "permissive_acl",
	"eauth_tokens", "eauth_tokens.cache_driver", "token_expire", "publisher_acl", "publisher_acl_blacklist",

	"timeout", "gather_job_timeout", "order_masters", "syndic_wait", "failhard", "batch_wait",
	"job_cache", "job_cache_store_endtime", "master_job_cache", "ext_job_cache", "multi_returner", "runner_returns",
	"keep_jobs", "keep_jobs_seconds",

	"nodegroups", "cache", "key_cache", "minion_data_cache", "minion_data_cache_events", "enable_ssh_minions",

	"fileserver_backend", "file_roots", "pillar_roots", "renderer", "jinja_env", "jinja_sls_env", "saltenv",
	"state_top", "state_top_saltenv", "top_file_merging_strategy", "env_order", "default_top",
}

// secretSettings are reported as normalize.Mask if they are set, as that is all that saltgate needs of them.
var secretSettings = []string{"sharedsecret", "saltgate_eauth_secret", "gitfs_remotes"}

// ReportKeywords gives the keywords with which slsutil.renderer, on the master, reports the settings.
func ReportKeywords() *value.Map {
	return value.NewMap(
		"string", normalize.SettingsTemplate, "default_renderer", "jinja",
		"plain", value.FromStrings(plainSettings), "secret", value.FromStrings(secretSettings), "mask", normalize.Mask,
	)
}

// FromReport makes the configuration of a master on another host from the result of that call.
func FromReport(result any) (*Master, error) {
	text, _ := result.(string)
	text, marked := strings.CutPrefix(text, normalize.PrivatePrefix)
	report, err := value.ParseJSON([]byte(text))
	if !marked || err != nil || value.AsMap(report) == nil {
		return nil, errors.New("the master did not report its settings, and its log has the cause; " +
			"saltgate needs the renderer jinja there, with its usual marks")
	}
	return FromOpts(value.AsMap(report))
}

// ResendLine is the line of the master's configuration that makes Resends false.
const ResendLine = "request_channel_tries: 1"

// Resends reports whether salt-api sends a runner or wheel call again when the master is slow to answer it.
// No field of a request changes that, in the asynchronous clients either.
func (m *Master) Resends() bool {
	tries, set := value.Number(m.Opts.Get("request_channel_tries"))
	return !set || tries > 1
}
