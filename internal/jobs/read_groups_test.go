package jobs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// groups describes each of a job's groups as in "failed 2 db1", reading them two to a page.
func (r *rig) groups(jid string, q GroupQuery) (groups []api.ReturnGroup, lines []string) {
	r.t.Helper()
	for q.Limit = 2; ; {
		list, err := r.Groups(r.t.Context(), r.admin, jid, q)
		check(r.t, err)
		for _, g := range list.Items {
			groups, lines = append(groups, g), append(lines, fmt.Sprint(g.Return.Status, " ", g.Count, " ", g.Return.Minion))
		}
		if list.NextCursor == nil {
			if list.Total != len(groups) {
				r.t.Errorf("there are %d groups, and the total is %d", len(groups), list.Total)
			}
			return groups, lines
		}
		q.Cursor = *list.NextCursor
	}
}

func stateRun(result bool, comment string, duration int) *value.Map {
	return value.NewMap("pkg_|-a_|-a_|-installed", value.NewMap("result", result, "comment", comment, "changes", value.NewMap(), "duration", duration))
}

// mixedJob has 50 large and equal state runs, an odd one, two equal failures, two minions to wait for, and an id without a key.
func (r *rig) mixedJob() string {
	jid, minions := r.newJID(), []string{"db1", "db2", "late1", "late2", "odd"}
	for i := range 50 {
		minions = append(minions, fmt.Sprintf("web%02d", i))
	}
	r.fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{}, "tgt", "*", "user", "ann", "minions", value.FromStrings(minions), "missing", []any{"gone"})
	for i, minion := range minions {
		switch minion[:2] {
		case "db":
			r.answer(jid, minion, stateRun(false, "no such package", i), "retcode", int64(2))
		case "od":
			r.answer(jid, minion, "text")
		case "we":
			r.answer(jid, minion, stateRun(true, strings.Repeat("x", largeBytes), i))
		}
	}
	return jid
}

func TestGroupsPutFailuresAndOddResultsFirst(t *testing.T) {
	r := newRig(t, "timeout: 3600")
	jid := r.mixedJob()
	groups, lines := r.groups(jid, GroupQuery{})
	if want := []string{"failed 2 db1", "no_response 1 gone", "succeeded 1 odd", "succeeded 50 web00", "pending 2 late1"}; !slices.Equal(lines, want) {
		t.Fatalf("the groups are %q, want %q", lines, want)
	}
	if g := groups[0]; len(g.Return.States) != 1 || g.Omitted || *g.StatesSummary != (api.StateCounts{Failed: 1}) || g.Return.Error.Kind != api.ErrorStateFailed {
		t.Errorf("the failures are %+v", g)
	}
	if gone, odd := groups[1], groups[2]; gone.Return.Error.Kind != api.ErrorNoKey || odd.Preview != "text" || odd.StatesSummary != nil {
		t.Errorf("the single minions are %+v and %+v", gone, odd)
	}
	if g := groups[3]; !g.Omitted || string(g.Return.Value) != "null" || g.Size < largeBytes || len(g.Minions) != namedMinions || g.StatesSummary.OK != 1 {
		t.Errorf("the large group is %+v", g)
	}
	r.answer(jid, "late2", "text")
	after, lines := r.groups(jid, GroupQuery{Status: api.ReturnSucceeded})
	if !slices.Equal(lines, []string{"succeeded 2 late2", "succeeded 50 web00"}) || after[0].ID != groups[2].ID {
		t.Errorf("after a further return the groups are %q, and the id %s has become %s", lines, groups[2].ID, after[0].ID)
	}
	if _, lines := r.groups(jid, GroupQuery{Minion: "WEB1"}); !slices.Equal(lines, []string{"succeeded 10 web10"}) {
		t.Errorf("a part of an id finds %q", lines)
	}
}

func TestAGroupsMinionsArePaged(t *testing.T) {
	r := newRig(t, "timeout: 3600")
	jid, other := r.mixedJob(), r.mixedJob()
	groups, _ := r.groups(jid, GroupQuery{})
	for _, g := range groups {
		var minions []string
		for cursor := new(""); cursor != nil; {
			list, err := r.Returns(t.Context(), r.admin, jid, ReturnQuery{Group: g.ID, Brief: true, Cursor: *cursor, Limit: 25})
			check(t, err)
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
		if _, err := r.Returns(t.Context(), r.admin, other, ReturnQuery{Group: id, Limit: 1}); !errors.Is(err, api.InvalidRequest) {
			t.Errorf("the group %q of another job gives %v", id, err)
		}
	}
}

func TestGroupsNeedNoLargeBodyButCanBeWorkedOutFromThem(t *testing.T) {
	r := newRig(t, "timeout: 3600")
	jid := r.mixedJob()
	want, _ := r.groups(jid, GroupQuery{})
	_, err := r.DB.Exec(t.Context(), `UPDATE job_returns SET result = NULL, outline = NULL`)
	check(t, err)
	if got, _ := r.groups(jid, GroupQuery{}); !cmp.Equal(want, got) {
		t.Errorf("without digests the groups differ:\n%s", cmp.Diff(want, got))
	}
	_, err = r.DB.Exec(t.Context(), `UPDATE job_returns SET body = $1 WHERE minion = 'web00'`, []byte("gone"))
	check(t, err)
	if got, _ := r.groups(jid, GroupQuery{}); !cmp.Equal(want, got) {
		t.Errorf("the groups depend on a large body:\n%s", cmp.Diff(want, got))
	}
}

func TestGroupsMaskPillarAsReturnsDo(t *testing.T) {
	r := newRig(t, "timeout: 3600")
	opts := value.NewMap("external_auth", value.NewMap("file", value.NewMap("viewer", []any{"@jobs"})))
	viewer := auth.NewCaller(link.Token{Name: "viewer", Eauth: "file"}, func() *value.Map { return opts })
	jid, pillar := r.newJID(), value.NewMap("db", "hunter2")
	r.fire("salt/job/"+jid+"/new", "fun", "test.ping", "arg", []any{value.NewMap("pillar", pillar, "__kwarg__", true)}, "tgt", "*", "user", "ann", "minions", []any{"large", "small"})
	r.answer(jid, "small", value.NewMap("pillar", pillar))
	r.answer(jid, "large", value.NewMap("pillar", pillar, "more", strings.Repeat("x", largeBytes)))
	list, err := r.Groups(t.Context(), viewer, jid, GroupQuery{Limit: 10})
	check(t, err)
	for _, g := range list.Items {
		if !strings.Contains(g.Preview, "pillar") || strings.Contains(g.Preview+string(g.Return.Value), "hunter2") {
			t.Errorf("the viewer sees %q and %s", g.Preview, g.Return.Value)
		}
	}
	if len(list.Items) != 2 {
		t.Errorf("there are %d groups", len(list.Items))
	}
}

func TestAPreviewIsTheStartOfTheWholeValue(t *testing.T) {
	long, many := strings.Repeat("é\"", 500), slices.Repeat([]any{int64(1)}, 1000)
	for _, v := range []any{
		long, many, []any{}, []any{"a", long, "b"}, slices.Repeat([]any{[]any{}}, 1000), []any{value.NewMap(), nil, many},
		value.NewMap("a", value.NewMap("b", many), "c", long), value.NewMap("keys", slices.Repeat([]any{"web1"}, 1000)),
	} {
		whole, got := plainText(v), newOutline(normalize.Load{}, normalize.Return{Value: v}).Preview
		if want := strings.ToValidUTF8(whole[:min(len(whole), previewBytes)], ""); got != want {
			t.Errorf("the preview is %q, want %q", got, want)
		}
		if cut := plainText(beginning(v, new(previewBytes))); len(cut) > 4*previewBytes {
			t.Errorf("%d bytes are encoded for %.20q", len(cut), whole)
		}
	}
}
