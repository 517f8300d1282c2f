package jobs_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// groups describes each of a job's groups as in "failed 2 db1", reading them two to a page.
func readGroups(r *jobstest.Rig, jid string, q jobs.GroupQuery) (groups []api.ReturnGroup, lines []string) {
	r.T.Helper()
	for q.Limit = 2; ; {
		list, err := r.Groups(r.T.Context(), r.Admin, jid, q)
		jobstest.Check(r.T, err)
		for _, g := range list.Items {
			groups, lines = append(groups, g), append(lines, fmt.Sprint(g.Return.Status, " ", g.Count, " ", g.Return.Minion))
		}
		if list.NextCursor == nil {
			if list.Total != len(groups) {
				r.T.Errorf("there are %d groups, and the total is %d", len(groups), list.Total)
			}
			return groups, lines
		}
		q.Cursor = *list.NextCursor
	}
}

func stateRun(result bool, comment string, duration int) *value.Map {
	return value.NewMap("pkg_|-a_|-a_|-installed",
		value.NewMap("result", result, "comment", comment, "changes", value.NewMap(), "duration", duration))
}

// mixedJob has 50 large and equal state runs, an odd one, two equal failures, two minions to wait for,
// and an id without a key.
func mixedJob(r *jobstest.Rig) string {
	jid, minions := r.NewJID(), []string{"db1", "db2", "late1", "late2", "odd"}
	for i := range 50 {
		minions = append(minions, fmt.Sprintf("web%02d", i))
	}
	r.Fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", "*", "tgt_type", "glob",
		"user", "ann", "minions", value.FromStrings(minions), "missing", []any{"gone"})
	for i, minion := range minions {
		switch minion[:2] {
		case "db":
			r.Answer(jid, minion, stateRun(false, "no such package", i), "retcode", int64(2))
		case "od":
			r.Answer(jid, minion, "text")
		case "we":
			r.Answer(jid, minion, stateRun(true, strings.Repeat("x", summary.LargeBytes), i))
		}
	}
	return jid
}

func TestGroupsPutFailuresAndOddResultsFirst(t *testing.T) {
	r := jobstest.New(t, "timeout: 3600")
	jid := mixedJob(r)
	groups, lines := readGroups(r, jid, jobs.GroupQuery{})
	if want := []string{"failed 2 db1", "no_response 1 gone", "succeeded 1 odd", "succeeded 50 web00",
		"pending 2 late1"}; !slices.Equal(lines, want) {
		t.Fatalf("the groups are %q, want %q", lines, want)
	}
	if g := groups[0]; len(g.Return.States) != 1 || g.Omitted || *g.StatesSummary != (api.StateCounts{Failed: 1}) ||
		g.Return.Error.Kind != api.ErrorStateFailed {
		t.Errorf("the failures are %+v", g)
	}
	if gone, odd := groups[1], groups[2]; gone.Return.Error.Kind != api.ErrorNoKey || odd.Preview != "text" ||
		odd.StatesSummary != nil {
		t.Errorf("the single minions are %+v and %+v", gone, odd)
	}
	if g := groups[3]; !g.Omitted || string(g.Return.Value) != "null" || g.Size < summary.LargeBytes ||
		len(g.Minions) != jobs.NamedMinions || g.StatesSummary.OK != 1 {
		t.Errorf("the large group is %+v", g)
	}
	r.Answer(jid, "late2", "text")
	after, lines := readGroups(r, jid, jobs.GroupQuery{Status: api.ReturnSucceeded})
	if !slices.Equal(lines, []string{"succeeded 2 late2", "succeeded 50 web00"}) || after[0].ID != groups[2].ID {
		t.Errorf("after a further return the groups are %q, and the id %s has become %s", lines, groups[2].ID, after[0].ID)
	}
	if _, lines := readGroups(r, jid, jobs.GroupQuery{Minion: "WEB1"}); !slices.Equal(lines,
		[]string{"succeeded 10 web10"}) {
		t.Errorf("a part of an id finds %q", lines)
	}
}

func TestAGroupsMinionsArePaged(t *testing.T) {
	r := jobstest.New(t, "timeout: 3600")
	jid, other := mixedJob(r), mixedJob(r)
	groups, _ := readGroups(r, jid, jobs.GroupQuery{})
	for _, g := range groups {
		var minions []string
		for cursor := new(""); cursor != nil; {
			list, err := r.Returns(t.Context(), r.Admin, jid,
				jobs.ReturnQuery{Group: g.ID, Brief: true, Cursor: *cursor, Limit: 25})
			jobstest.Check(t, err)
			for _, ret := range list.Items {
				minions = append(minions, ret.Minion)
				if string(ret.Value) != "null" || ret.States != nil || ret.Status != g.Return.Status {
					t.Errorf("a brief return is %.200v", ret)
				}
			}
			cursor = list.NextCursor
		}
		if len(minions) != g.Count || !slices.Equal(minions[:len(g.Minions)], g.Minions) {
			t.Errorf("the group of %d, %q, has the returns %q", g.Count, g.Minions, minions)
		}
	}
	for _, id := range []string{groups[0].ID, "failed.", "x"} {
		if _, err := r.Returns(t.Context(), r.Admin, other, jobs.ReturnQuery{Group: id, Limit: 1}); !errors.Is(err,
			api.InvalidRequest) {
			t.Errorf("the group %q of another job gives %v", id, err)
		}
	}
}

func TestGroupsNeedNoLargeBodyButCanBeWorkedOutFromThem(t *testing.T) {
	r := jobstest.New(t, "timeout: 3600")
	jid := mixedJob(r)
	want, _ := readGroups(r, jid, jobs.GroupQuery{})
	_, err := r.DB.Exec(t.Context(), `UPDATE job_returns SET result = NULL, outline = NULL`)
	jobstest.Check(t, err)
	if got, _ := readGroups(r, jid, jobs.GroupQuery{}); !cmp.Equal(want, got) {
		t.Errorf("without digests the groups differ:\n%s", cmp.Diff(want, got))
	}
	_, err = r.DB.Exec(t.Context(), `UPDATE job_returns SET body = $1 WHERE minion = 'web00'`, []byte("gone"))
	jobstest.Check(t, err)
	if got, _ := readGroups(r, jid, jobs.GroupQuery{}); !cmp.Equal(want, got) {
		t.Errorf("the groups depend on a large body:\n%s", cmp.Diff(want, got))
	}
}

func TestGroupsMaskPillarAsReturnsDo(t *testing.T) {
	r := jobstest.New(t, "timeout: 3600")
	opts := value.NewMap("external_auth", value.NewMap("file", value.NewMap("viewer", []any{"@jobs"})))
	viewer := auth.NewCaller(link.Token{Name: "viewer", Eauth: "file"}, func() *value.Map { return opts })
	jid, pillar := r.NewJID(), value.NewMap("db", "hunter2")
	r.Fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{value.NewMap("pillar", pillar, "__kwarg__", true)},
		"tgt", "*", "tgt_type", "glob", "user", "ann", "minions", []any{"large", "small"})
	r.Answer(jid, "small", value.NewMap("pillar", pillar))
	r.Answer(jid, "large", value.NewMap("pillar", pillar, "more", strings.Repeat("x", summary.LargeBytes)))
	list, err := r.Groups(t.Context(), viewer, jid, jobs.GroupQuery{Limit: 10})
	jobstest.Check(t, err)
	for _, g := range list.Items {
		if !strings.Contains(g.Preview, "pillar") || strings.Contains(g.Preview+string(g.Return.Value), "hunter2") {
			t.Errorf("the viewer sees %q and %s", g.Preview, g.Return.Value)
		}
	}
	if len(list.Items) != 2 {
		t.Errorf("there are %d groups", len(list.Items))
	}
}
