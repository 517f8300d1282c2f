package netapi

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// aliases are the other words for tgt_type.
var aliases = []string{"expr_form", "match"}

// localJob reads a lowstate for minions. As in salt-api, fields that mean nothing are ignored, and so is a kwarg that
// is no object.
func (c *Client) localJob(caller *auth.Caller, low *value.Map) (jobs.Request, error) {
	for _, name := range []string{"tgt", "fun"} {
		if low.Get(name) == nil {
			client := low.Text("client")
			return jobs.Request{}, api.InvalidRequest.Errorf("The client '%s' needs the field '%s'", client, name)
		}
	}
	tgtType, err := c.targetType(caller, low)
	return jobs.Request{
		Kind: api.KindLocal, Client: low.Text("client"), Lenient: true,
		Fun: low.Get("fun"), Arg: arguments(low), Kwarg: low.Map("kwarg"),
		Target:   target.Spec{Tgt: low.Get("tgt"), Type: tgtType, Delimiter: low.Text("delimiter")},
		Metadata: low.Get("metadata"), Ret: low.Text("ret"), JID: low.Text("jid"),
		Options: low.Only("ret_config", "ret_kwargs", "module_executors", "executor_opts", "nocache"),
		Timeout: seconds(low.Get("timeout")), GatherTimeout: seconds(low.Get("gather_job_timeout")),
	}, err
}

// targetType resolves the three keywords among fields.
func (c *Client) targetType(caller *auth.Caller, fields *value.Map) (string, error) {
	for name, v := range fields.Only("tgt_type", "expr_form", "match").Named() {
		if _, isText := v.(string); !isText && value.Truthy(v) {
			return "", api.InvalidTarget.Errorf("The field '%s' must name a type of target, such as glob", name)
		}
	}
	tgtType, err := normalize.TargetType(fields.Text("tgt_type"), fields.Text("expr_form"), fields.Text("match"))
	if err == nil && fields.Text("tgt_type") == "" {
		c.noteAliases(caller, fields)
	}
	return tgtType, err
}

// noteAliases logs a caller's first use of each alias. salt-api ignores them, so the same script now
// reaches other minions. An alias that says glob changes nothing, and does not use up the warning.
func (c *Client) noteAliases(caller *auth.Caller, fields *value.Map) {
	type use struct {
		user, keyword string
		changes       bool
	}
	for _, keyword := range aliases {
		tgtType := fields.Text(keyword)
		if tgtType == "" {
			continue
		}
		changes := tgtType != target.Glob
		if _, logged := c.aliasUsers.LoadOrStore(use{caller.Name, keyword, changes}, nil); !logged {
			c.o.Log.Warn("a caller names the type of a target with a keyword that salt-api ignores and saltgate honours",
				"user", caller, "keyword", keyword, "tgt_type", target.Spelling(tgtType), "changes_the_target", changes)
		}
	}
}
