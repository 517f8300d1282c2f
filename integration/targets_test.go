package integration_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi/client"
)

func previewOf(t *testing.T, c *lab.Client, fields ...any) (preview api.Preview, problem api.Problem) {
	t.Helper()
	response := c.Do(http.MethodPost, "/api/v1/targets/preview", string(value.JSON(value.NewMap(fields...))))
	if response.Status == http.StatusOK {
		lab.Check(t, json.Unmarshal(response.Body, &preview))
	} else {
		lab.Check(t, json.Unmarshal(response.Body, &problem))
	}
	return preview, problem
}

func TestPreviewsOfRecordedTargetsAgreeWithSalt(t *testing.T) {
	t.Parallel()
	minions, nodegroups := targettest.Fleet()
	l := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, MasterConfig: "nodegroups: " + string(value.JSON(nodegroups)),
	})
	lab.Check(t, fleettest.Master(l.ConfigDir).Accept(minions...))
	admin := l.Login(t, "admin")
	const uncached = "web-new"

	for i, c := range targettest.Cases(targettest.Recordings[lab.Release().String()]) {
		fields := []any{"tgt", c.Spec.Tgt, []string{"tgt_type", "expr_form", "match"}[i%3], c.Spec.Type}
		if c.Spec.Delimiter != "" || c.Blank {
			fields = append(fields, "delimiter", c.Spec.Delimiter)
		}
		preview, problem := previewOf(t, admin, fields...)
		if problem.Status != 0 && problem.Status != http.StatusBadRequest {
			t.Errorf("%s: %+v", c.ID, problem)
		}
		if spelled := target.Spelling(c.Spec.Type); spelled != c.Spec.Type && slices.Contains(target.Types, spelled) {
			// Salt selects nothing for another spelling of a type, which v1 reads as the type itself.
			want, _ := previewOf(t, admin, "tgt", c.Spec.Tgt, "tgt_type", spelled)
			c.Runs = want.Matched
		}
		// Only the minion itself knows its data, so where the preview says so it may go either way.
		want := slices.DeleteFunc(c.Runs, func(id string) bool {
			return id == uncached && slices.Contains(preview.Undetermined, id)
		})
		if !slices.Equal(preview.Matched, want) ||
			slices.ContainsFunc(preview.Undetermined, func(id string) bool { return id != uncached }) {
			t.Errorf("%s: %q matches %q and perhaps %q, want %q; %s",
				c.ID, c.Spec, preview.Matched, preview.Undetermined, want, problem.Detail)
		}
	}
}

func TestPreviewNamesTheMinionsThatAJobRunsOn(t *testing.T) {
	admin := lab.Shared(t).Login(t, "admin")
	for tgt, want := range map[string]string{
		"N@prod-db or N@webs":           "db1 web1",
		"(web1 or db1 or cache1)":       "db1",
		"not G@role:WEB and L@db1,web1": "db1",
	} {
		request := client.PreviewRequest{Tgt: tgt, Match: new("Compound")}
		reply, err := admin.PreviewTargetWithResponse(t.Context(), request)
		lab.Check(t, err)
		if reply.JSON200 == nil || strings.Join(reply.JSON200.Matched, " ") != want ||
			reply.JSON200.TgtType != "compound" {
			t.Fatalf("%q: %s", tgt, reply.Body)
		}
		if ran := pinged(t, admin, tgt, "Compound"); ran != want {
			t.Errorf("%q ran on %q, want %s", tgt, ran, want)
		}
	}
}

// pinged gives the minions that answer a job on a target.
func pinged(t *testing.T, c *lab.Client, tgt, tgtType string) string {
	t.Helper()
	ping := value.NewMap("fun", "test.ping", "tgt", tgt, "match", tgtType, "wait", true)
	started := c.Do(http.MethodPost, "/api/v1/jobs", string(value.JSON(ping)))
	if started.Status == http.StatusUnprocessableEntity {
		return ""
	}
	var job api.Job
	lab.Check(t, json.Unmarshal(started.Body, &job))
	var returns api.ReturnList
	lab.Check(t, json.Unmarshal(c.Do(http.MethodGet, "/api/v1/jobs/"+job.JID+"/returns", "").Body, &returns))
	var ran []string
	for _, ret := range returns.Items {
		if ret.Status == api.ReturnSucceeded {
			ran = append(ran, ret.Minion)
		}
	}
	return strings.Join(ran, " ")
}

func TestAWarningsFixReachesTheMinionsThatWereMeant(t *testing.T) {
	admin := lab.Shared(t).Login(t, "admin")
	for _, c := range []struct{ tgtType, tgt, code, asWritten, asFixed string }{
		{"list", "L@web1,db1", "compound_as_list", "db1", "db1 web1"},
		{"grain", "G@role:web", "compound_as_grain", "", "web1"},
		{"grain", "role: web", "stray_character", "", "web1"},
		{"grain", "role:web or role:db", "compound_as_grain", "", "db1 web1"},
		{"grain", "role:!web", "comparison", "", "cache1 db1"},
		{"compound", "G@role:web|db", "pcre_as_grain", "", "db1 web1"},
		{"compound", "* and not G@role:wbe", "no_match", "cache1 db1 web1", "cache1 db1"},
		{"compound", "not L@web1,dbb1", "no_match", "cache1 db1", "cache1"},
		{"compound", "not prod-db", "no_match", "cache1 db1 web1", "cache1 web1"},
		{"pcre", "d*", "glob_as_pcre", "cache1 db1 web1", "db1"},
		{"glob", "web1|db*", "pcre_as_glob", "", "db1 web1"},
	} {
		preview, _ := previewOf(t, admin, "tgt", c.tgt, "tgt_type", c.tgtType)
		if len(preview.Warnings) != 1 || preview.Warnings[0].Code != c.code || preview.Warnings[0].Fix == nil {
			t.Errorf("%q has the warnings %+v", c.tgt, preview.Warnings)
			continue
		}
		warning := preview.Warnings[0]
		asWritten := pinged(t, admin, c.tgt, c.tgtType)
		asFixed := pinged(t, admin, *warning.Fix, *cmp.Or(warning.FixTgtType, &c.tgtType))
		if asWritten != c.asWritten || asFixed != c.asFixed {
			t.Errorf("%q ran on %q, and its fix %q on %q", c.tgt, asWritten, *warning.Fix, asFixed)
		}
	}
}

func TestJobsAndPreviewsRefuseATargetInTheSameWords(t *testing.T) {
	admin := lab.Shared(t).Login(t, "admin")
	for _, fields := range [][]any{
		{"tgt", "web1 OR db1", "tgt_type", "compound"},
		{"tgt", "( web1 or db1) and G@env:prod", "expr_form", "compound"},
		{"tgt", "wbes", "match", "nodegroup"},
		{"tgt", "role:web", "tgt_type", "grains"},
		{"tgt", "role:web", "tgt_type", "glob", "match", "grain"},
		{"tgt", "role:web", "tgt_type", "grain", "delimiter", ""},
		{"tgt", []any{"web1"}},
		{"tgt", `(?:(.?)\1?|.?|){60}(?<!.)x`, "tgt_type", "pcre"}, // It backtracks without end.
		{"tgt", strings.Repeat("( ", 100) + "web1" + strings.Repeat(" )", 100), "tgt_type", "compound"},
		{"tgt", strings.Repeat("a", 1<<20+1)},
	} {
		_, problem := previewOf(t, admin, fields...)
		job := value.NewMap(append(fields, "fun", "test.ping")...)
		refusal := admin.Do(http.MethodPost, "/api/v1/jobs", string(value.JSON(job)))
		var ofJob api.Problem
		lab.Check(t, json.Unmarshal(refusal.Body, &ofJob))
		if problem.Code != api.InvalidTarget || ofJob.Code != problem.Code || ofJob.Detail != problem.Detail {
			t.Errorf("%.60q: the preview says %+v, and the job %s", fields, problem, refusal.Body)
		}
	}
}

func TestPreviewOfWhatCannotBeKnownOrMayNotBeRead(t *testing.T) {
	l := lab.Shared(t)
	admin := l.Login(t, "admin")
	preview, _ := previewOf(t, admin, "tgt", "%webs", "tgt_type", "range")
	if len(preview.Matched) != 0 || len(preview.Undetermined) != len(l.Minions) {
		t.Errorf("a range gives %+v", preview)
	}
	_, problem := previewOf(t, l.Login(t, "webops"), "tgt", "env:prod", "tgt_type", "pillar")
	if problem.Code != api.Forbidden {
		t.Errorf("a match on pillar by webops gives %+v", problem)
	}
}

func TestNodegroupsComeInNormalForm(t *testing.T) {
	reply, err := lab.Shared(t).Login(t, "admin").ListNodegroupsWithResponse(t.Context(), nil)
	lab.Check(t, err)
	const want = `{"name":"prod-db","tgt":"G@role:db and G@env:prod","tgt_type":"compound","error":null,"warnings":[]}`
	if !strings.Contains(string(reply.Body), want) {
		t.Errorf("got %s", reply.Body)
	}
}
