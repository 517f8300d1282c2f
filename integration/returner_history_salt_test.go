//go:build salt

package integration_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// askRunners sends calls of the jobs runner in one request, and gives their results.
func askRunners(t *testing.T, url string, calls ...string) []any {
	t.Helper()
	lowstates := make([]string, len(calls))
	for i, call := range calls {
		lowstates[i] = fmt.Sprintf(`{"client": "runner", %s, %s}`, apiCredentials("admin"), call)
	}
	response, err := http.Post(url+"/run", "application/json", strings.NewReader("["+strings.Join(lowstates, ",")+"]"))
	lab.Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	lab.Check(t, err)
	// The dialect gives a _stamp without a zone on every release, and salt-api 3008 with one.
	answer, _ := value.ParseJSON(bytes.ReplaceAll(body, []byte(`+00:00"`), []byte(`"`)))
	results, _ := answer.(*value.Map)
	if len(results.List("return")) != len(calls) {
		t.Fatalf("%s answered %.500s", url, body)
	}
	return results.List("return")
}

// checkHistoryEqualsSaltAPI puts the same questions to both, about jobs that were backfilled and jobs heard on the bus.
func checkHistoryEqualsSaltAPI(t *testing.T, m *lab.Master, g *lab.Gateway) {
	const everything = `"fun": "jobs.list_jobs"`
	listing, _ := askRunners(t, g.URL, everything)[0].(*value.Map)
	// Each question to salt-api is a job, so the listings end before the first.
	newest := value.Str(listing.Entries()[listing.Len()-1].Key)
	until := fmt.Sprintf(`, "end_time": %q`, normalize.StartTime(newest))
	calls := []string{
		everything + until, everything + until + `, "outputter": "json", "search_target": "db1, cache*"`,
		everything + `, "search_metadata": {"ticket": "OPS-42", "other": 1}`,
		`"fun": "jobs.last_run", "metadata": {"ticket": "OPS-42"}`, `"fun": "jobs.last_run", "target": "nobody"`,
		`"fun": "jobs.list_job", "jid": "20010203040506070809"`,
	}
	detailed := []string{"state.apply", "runner.test.arg", "test.ping"}
	for jid := range listing.Named() {
		fun := listing.Map(jid).Text("Function")
		// salt-api cannot answer with bytes.
		if fun != "hashutil.base64_b64decode" && fun != "saltutil.find_job" {
			calls = append(calls, `"fun": "jobs.list_job", "jid": "`+jid+`"`)
		}
		if i := slices.Index(detailed, fun); i >= 0 || listing.Map(jid).Text("Target") == "cache1" {
			detailed = slices.DeleteFunc(detailed, func(other string) bool { return other == fun })
			lookups := []string{
				`"fun": "jobs.lookup_jid", "missing": true`,
				`"fun": "jobs.print_job"`,
				`"fun": "jobs.exit_success"`,
			}
			for _, call := range lookups {
				calls = append(calls, call+`, "arg": ["`+jid+`"]`)
			}
		}
	}
	ours := askRunners(t, g.URL, calls...)
	for i, theirs := range askRunners(t, m.APIURL, calls...) {
		if want := normalize.ScrubHistory(theirs); !value.Equal(ours[i], want) {
			t.Errorf("%s\n ours: %.3000s\ntheirs: %.3000s", calls[i], value.JSON(ours[i]), value.JSON(want))
		}
	}
	const newestThree = `"fun": "jobs.list_jobs_filter", "count": 3`
	ours, theirs := askRunners(t, g.URL, newestThree), askRunners(t, m.APIURL, newestThree)
	if !value.Equal(ours, theirs) {
		t.Errorf("the newest jobs are %s, and by salt-api %s", value.JSON(ours), value.JSON(theirs))
	}
}
