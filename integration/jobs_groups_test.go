package integration_test

import (
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestStateRunsThatDidTheSameAreOneGroup(t *testing.T) {
	l := lab.Shared(t)
	lab.Check(t, l.WriteFile("srv/salt/groups/same.sls",
		"ready:\n  test.succeed_without_changes\ngreet:\n  cmd.run:\n    - name: echo hello\n"))
	c := jobsAs(t, l, "admin")
	job := c.submit(`{"fun": "state.apply", "arg": ["groups.same"], "kwarg": {"queue": true}, ` +
		`"tgt": "web1,db1,cache1,gone", "tgt_type": "list", "wait": true}`)
	reply, err := c.ListReturnGroupsWithResponse(t.Context(), job.JID, nil)
	lab.Check(t, err)
	groups := answered(t, reply.JSON200, reply.Body).Items
	if len(groups) != 2 {
		t.Fatalf("the groups are %s", reply.Body)
	}
	wantJSON(t, "the groups",
		[]any{groups[0].Minions, groups[0].Return.Status, groups[1].Minions, groups[1].StatesSummary},
		`[["gone"],"no_response",["cache1","db1","web1"],{"changed":1,"failed":0,"ok":1,"skipped":0,"would_change":0}]`)
	params := &client.ListReturnsParams{Group: &groups[1].ID, Values: new(false)}
	members, err := c.ListReturnsWithResponse(t.Context(), job.JID, params)
	lab.Check(t, err)
	items := answered(t, members.JSON200, members.Body).Items
	if len(items) != 3 || items[2].ReturnedAt == nil || strings.Contains(string(members.Body), "hello") {
		t.Errorf("the group's returns are %s", members.Body)
	}
}
