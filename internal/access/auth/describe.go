package auth

import (
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// Describe tells a caller who they are, and what is worth offering them. The master still decides each job.
func (s *Service) Describe(caller *Caller) api.Me {
	rights := caller.Rights()
	// A function counts as allowed even if the ACL restricts its arguments.
	loose := rights.AnyArguments()
	clients := value.Strings(s.settings().Get("netapi_enable_clients"))
	may := func(client string) bool { return caller.MayWrite() == nil && slices.Contains(clients, client) }
	onKeys := func(fun string) bool { return may("wheel") && loose.Wheel(link.Call{Fun: fun}) }
	local := !rights.RunsOn().None()
	return api.Me{
		User: caller.Name, Eauth: caller.Eauth, Groups: append([]string{}, caller.Groups...), ExpiresAt: caller.ExpiresAt(),
		Token: api.Known(caller.tokenName), GroupsExpireAt: caller.groupsExpire, ACL: value.JSON(rights.List()),
		Can: api.Permissions{
			ReadAllJobs:   rights.ReadsAllJobs(),
			ReadMinions:   !rights.Sees().None(),
			ReadKeys:      rights.ReadsKeys(),
			ListFiles:     rights.ListsFiles(),
			ReadFiles:     rights.ReadsFiles(),
			ReadAllEvents: rights.ReadsAllEvents(),
			Everything:    rights.Full(),

			RunLocal:    local && may("local_async"),
			RunRollouts: may("local_batch") && !loose.Local(link.Call{Fun: "test.ping"}).None(),
			RunRunner:   may("runner_async") && rights.RunsOnMaster("runner"),
			RunWheel:    may("wheel_async") && rights.RunsOnMaster("wheel"),
			KillJobs:    may("local_async") && !loose.Local(link.Call{Fun: "saltutil.kill_job"}).None(),
			AcceptKeys:  onKeys("key.accept_dict"),
			RejectKeys:  onKeys("key.reject_dict"),
			DeleteKeys:  onKeys("key.delete_dict"),

			CreateTokens:      s.mayMakeTokens(caller, false) == nil,
			CreateWriteTokens: s.mayMakeTokens(caller, true) == nil,
		},
	}
}
