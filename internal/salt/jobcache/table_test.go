package jobcache_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const page = "../../../docs/returners.md"

var (
	update   = flag.Bool("update", false, "rewrite the table in "+page)
	pageLock sync.Mutex
)

// readAll lists and reads a whole cache, and checks the order of both.
func readAll(t testing.TB, reader jobcache.Reader) (jobcache.Listing, jobcache.Batch) {
	t.Helper()
	listing, err := reader.List(t.Context())
	testkit.Check(t, err)
	if !slices.IsSortedFunc(listing.JIDs, func(a, b string) int { return strings.Compare(b, a) }) {
		t.Errorf("the listing is not newest first: %v", listing.JIDs)
	}
	batch, err := reader.Read(t.Context(), append(listing.JIDs, "20010203040506070809"))
	testkit.Check(t, err)
	newestFirst := func(a, b normalize.Record) int { return strings.Compare(b.Load.JID, a.Load.JID) }
	if !slices.IsSortedFunc(batch.Records, newestFirst) {
		t.Error("the records are not in the order asked for")
	}
	return listing, batch
}

// checkAgainstTruth compares the records with what happened, and what they lost with the set-up's row in the docs.
func checkAgainstTruth(t *testing.T, recording *rt.Recording, how string, records []normalize.Record) {
	t.Helper()
	losses, found := rt.Losses{}, 0
	for step, jid := range recording.JIDs.Named() {
		i := slices.IndexFunc(records, func(r normalize.Record) bool { return r.Load.JID == jid })
		if i >= 0 {
			found++
			job, returns := rt.Describe(records[i])
			recording.Compare(t, step, job, returns, losses)
			if silent := job.Counts.NoResponse > 0; silent && rt.Status(step) != "incomplete" {
				t.Errorf("%s: a minion that answered counts as silent", step)
			}
		} else if step != "wheel" {
			// No cache stores the jid that the caller of a wheel function gets.
			losses[rt.LostJob]++
		}
	}
	if found != len(records) {
		t.Errorf("%d records are of no recorded job", len(records)-found)
	}
	row := fmt.Sprintf("| `%s` | %s |", recording.Name, how)
	pattern := regexp.MustCompile(regexp.QuoteMeta(row) + ".*")
	for _, what := range []string{
		rt.LostJob, rt.LostVerdict, rt.LostExpected, rt.LostTarget, rt.LostArguments, rt.LostUser,
		rt.LostMetadata, rt.LostReturn, rt.LostRetcode, rt.LostKeys,
	} {
		row += fmt.Sprintf(" %s |", strings.TrimLeft(value.Str(losses[what]), "0"))
	}
	checkRow(t, pattern, row)
}

func checkRow(t *testing.T, pattern *regexp.Regexp, row string) {
	t.Helper()
	pageLock.Lock()
	defer pageLock.Unlock()
	text, err := os.ReadFile(page)
	testkit.Check(t, err)
	if *update {
		text = pattern.ReplaceAllLiteral(text, []byte(row))
		testkit.Check(t, os.WriteFile(page, text, 0o644))
	}
	if got := string(pattern.Find(text)); got != row {
		t.Errorf("%s is stale; if the change is meant, run the test with -update\n has: %s\nwant: %s", page, got, row)
	}
}
