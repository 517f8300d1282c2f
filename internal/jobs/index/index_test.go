package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, db *store.DB) *Index {
	t.Helper()
	x, err := Open(t.Context(), db)
	check(t, err)
	return x
}

// onBoth runs a test on an empty index in each kind of database.
func onBoth(t *testing.T, test func(*testing.T, *Index)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, open(t, db)) })
}

var (
	epoch    = time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC)
	kinds    = []api.JobKind{api.KindLocal, api.KindRunner}
	funs     = []string{"test.ping", "test_ping", "state.apply", "state.sls,test.ping"}
	owners   = []string{"ann", "bob", ""}
	statuses = []api.JobStatus{api.JobRunning, api.JobSucceeded, api.JobFailed}
	minions  = []string{"web1", "db1", "db2"}
	labels   = []Term{
		MetadataLabel("env", "prod"), MetadataLabel("en", "vprod"), ParentLabel("1"), MetadataLabel("team", "web"),
	}
	// rareLabels give some jobs many labels.
	rareLabels = []Term{11, 12, 13, 14, 15, 16, 17, 18}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func some[T any](r *rand.Rand, from []T) []T {
	return slices.DeleteFunc(slices.Clone(from), func(T) bool { return r.IntN(3) > 0 })
}

func maybe[T any](r *rand.Rand, from []T) (v T) {
	if r.IntN(3) == 0 {
		return pick(r, from)
	}
	return v
}

// model is what the index should hold, by jid.
type model map[string]*modelJob

type modelJob struct {
	Change
	Minions []string
	// Statuses has each minion's.
	Statuses map[string]api.ReturnStatus
}

var returnStatuses = []api.ReturnStatus{api.ReturnSucceeded, api.ReturnFailed, api.ReturnNoResponse}

func (m model) write(t *testing.T, x *Index, r *rand.Rand) {
	check(t, x.Write(t.Context(), m.change(r)))
}

// change adds jobs, and changes the shapes and terms of those that exist.
func (m model) change(r *rand.Rand) []Change {
	changes := make([]Change, 40)
	for i := range changes {
		n := r.IntN(300)
		c := modelJob{Minions: some(r, minions), Statuses: map[string]api.ReturnStatus{}}
		c.Change = Change{
			JID: fmt.Sprint(n), Started: epoch.Add(time.Duration(n) * time.Minute), Body: []byte{1},
			Shape: Shape{
				pick(r, kinds), pick(r, funs), pick(r, owners), pick(r, owners), pick(r, statuses), r.IntN(4) == 0,
			},
			Labels: some(r, labels),
		}
		if r.IntN(10) == 0 {
			for k := range stepRows {
				c.Minions = append(c.Minions, fmt.Sprint("extra", k))
			}
		}
		if r.IntN(5) == 0 {
			c.Labels = slices.Concat(labels, rareLabels[:r.IntN(len(rareLabels)+1)])
		}
		if old := m[c.JID]; old != nil {
			maps.Copy(c.Statuses, old.Statuses)
		}
		for _, minion := range c.Minions {
			c.Statuses[minion] = pick(r, returnStatuses)
			c.Returns = append(c.Returns, Return{Minion: minion, Status: c.Statuses[minion]})
		}
		if old := m[c.JID]; old != nil {
			c.Labels = append(c.Labels, old.Labels...)
			c.Minions = append(c.Minions, old.Minions...)
		}
		c.Labels = slices.Compact(slices.Sorted(slices.Values(c.Labels)))
		changes[i] = c.Change
		m[c.JID] = &c
	}
	return changes
}

func (m model) newest(f Filter) (jids []string) {
	for _, c := range slices.SortedFunc(maps.Values(m), func(a, b *modelJob) int { return b.Started.Compare(a.Started) }) {
		s := c.Shape
		prefix, glob := strings.CutSuffix(f.Fun, "*")
		fits := func(fun string) bool { return fun == f.Fun || glob && strings.HasPrefix(fun, prefix) }
		if (f.Hidden || !s.Hidden) && (f.Kind == "" || f.Kind == s.Kind) && (f.User == "" || f.User == s.User) &&
			(len(f.Owners) == 0 || slices.Contains(f.Owners, s.Owner)) &&
			(f.MinionStatus == "" || f.MinionStatus == c.Statuses[f.Minion]) &&
			(f.Fun == "" || slices.ContainsFunc(strings.Split(s.Fun, ","), fits)) &&
			(len(f.Statuses) == 0 || slices.Contains(f.Statuses, s.Status)) &&
			!c.Started.Before(f.Since) && (f.Until.IsZero() || c.Started.Before(f.Until)) &&
			(f.Minion == "" || slices.Contains(c.Minions, f.Minion)) &&
			!slices.ContainsFunc(f.Labels, func(label Term) bool { return !slices.Contains(c.Labels, label) }) {
			jids = append(jids, c.JID)
		}
	}
	return jids
}

func randomFilter(r *rand.Rand) Filter {
	times := []time.Time{epoch.Add(time.Hour), epoch.Add(3 * time.Hour)}
	f := Filter{
		Shapes: Shapes{
			Kind: maybe(r, kinds), Fun: maybe(r, []string{"test.ping", "test_ping", "state.*", "test%"}),
			User: maybe(r, owners), Owners: maybe(r, [][]string{owners[:1], owners[:2]}),
			Statuses: some(r, statuses), Hidden: r.IntN(2) == 0,
		},
		Labels: append(some(r, labels), maybe(r, [][]Term{rareLabels[:1], rareLabels[:4]})...),
		Minion: maybe(r, minions), Since: maybe(r, times), Until: maybe(r, times),
	}
	if f.Minion != "" {
		f.MinionStatus = pick(r, append(returnStatuses, ""))
	}
	return f
}

func paged(t *testing.T, x *Index, f Filter) []string {
	return allPages(t, f, func(f Filter, limit int) ([]Row, error) { return x.Page(t.Context(), f, limit) })
}

func allPages(t *testing.T, f Filter, page func(f Filter, limit int) ([]Row, error)) (jids []string) {
	for {
		rows, err := page(f, 7)
		check(t, err)
		if len(rows) == 0 {
			return jids
		}
		for _, row := range rows {
			jids, f.Before = append(jids, row.JID), row.Seq
		}
	}
}

func TestPagesAndCountsAgreeWithAModel(t *testing.T) { onBoth(t, pagesAndCountsAgreeWithAModel) }

func pagesAndCountsAgreeWithAModel(t *testing.T, x *Index) {
	m, r := model{}, rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		m.write(t, x, r)
		var gone []int64
		check(t, x.HeadsBefore(t.Context(), time.Time{}, func(row Row) {
			if r.IntN(10) == 0 {
				gone = append(gone, row.Seq)
				delete(m, row.JID)
			}
		}))
		check(t, x.Delete(t.Context(), gone))
		check(t, x.Tidy(t.Context()))
		if round%3 == 2 { // In the other rounds, jobs are read and written again before their sweep.
			check(t, x.Sweep(t.Context()))
		}
		for range 60 {
			f := randomFilter(r)
			if diff := cmp.Diff(m.newest(f), paged(t, x, f), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("the filter %+v gives other jobs (-want +got):\n%s", f, diff)
			}
			f.MinionStatus = ""
			f.Minion, f.Labels, f.Since, f.Until = "", nil, epoch.Add(time.Hour), epoch.Add(3*time.Hour)
			counts, err := x.Counts(t.Context(), f.Shapes, f.Since, f.Until)
			check(t, err)
			total := 0
			for _, c := range counts {
				total += c.Jobs
			}
			if want := len(m.newest(f)); total != want {
				t.Fatalf("the filter %+v counts %d jobs, want %d", f, total, want)
			}
		}
	}
}

// A scan of jobs or terms would grow with the history.
func TestNoPlanScansTheHistory(t *testing.T) {
	x, r := open(t, storetest.Open(t, store.SQLite)), rand.New(rand.NewPCG(3, 4))
	for range 200 {
		f := randomFilter(r)
		terms := f.terms()
		q := f.query(store.SQLite, terms, 100)
		plan, err := store.All(t.Context(), x.db, func(row store.Scanner) (step string, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+q.text.String(), q.args...)
		check(t, err)
		want := "SEARCH j USING INDEX jobs_shown (seq>? AND seq<?)"
		switch {
		case f.seeksTrouble():
			want = "SEARCH j USING COVERING INDEX job_returns_in_trouble (minion=? AND status=? AND seq>? AND seq<?)"
		case len(terms) > 0:
			want = "SEARCH j USING COVERING INDEX job_terms_by_term (term=? AND shape=? AND seq>? AND seq<?)"
		case !f.any():
			want = "SEARCH j USING COVERING INDEX jobs_by_shape (shape=? AND seq>? AND seq<?)"
		case f.Hidden:
			want = "SEARCH j USING INTEGER PRIMARY KEY (rowid>? AND rowid<?)"
		}
		scans := func(step string) bool { return strings.HasPrefix(step, "SCAN") && step != "SCAN s" }
		if !slices.Contains(plan, want) || slices.ContainsFunc(plan, scans) {
			t.Fatalf("the filter %+v has the plan %q, want %q and no scan", f, plan, want)
		}
	}
}

func TestJobsOfOneInstantAreAllKept(t *testing.T) { onBoth(t, jobsOfOneInstantAreAllKept) }

func jobsOfOneInstantAreAllKept(t *testing.T, x *Index) {
	far := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	var changes []Change
	for i, started := range []time.Time{{}, {}, epoch, epoch, far, far} {
		changes = append(changes, Change{JID: fmt.Sprint(i), Started: started, Body: []byte{1}})
	}
	check(t, x.Write(t.Context(), changes))
	check(t, x.Write(t.Context(), changes))
	if got := strings.Join(paged(t, x, Filter{}), ""); got != "543210" {
		t.Errorf("the jobs are %s", got)
	}
}

func TestAChangeWithoutABodyKeepsTheAnswer(t *testing.T) {
	onBoth(t, aChangeWithoutABodyKeepsTheAnswer)
}

func aChangeWithoutABodyKeepsTheAnswer(t *testing.T, x *Index) {
	returns := []Return{
		{Minion: "a", Status: api.ReturnFailed, Body: []byte("x")},
		{Minion: "a", Status: api.ReturnPending, Predicted: true},
	}
	for _, r := range returns {
		check(t, x.Write(t.Context(), []Change{{JID: "1", Started: epoch, Body: []byte{1}, Returns: []Return{r}}}))
	}
	got, err := x.Return(t.Context(), epoch.UnixNano(), "a")
	check(t, err)
	want := Return{Minion: "a", Status: api.ReturnFailed, Predicted: true, Answered: true, Body: []byte("x"), Size: 1}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
