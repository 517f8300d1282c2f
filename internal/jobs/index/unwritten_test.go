package index

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestPagesWithUnwrittenChangesAgreeWithAModel(t *testing.T) {
	onBoth(t, func(t *testing.T, x *Index) {
		m, r := model{}, rand.New(rand.NewPCG(3, 4))
		for range 4 {
			unwritten := m.change(r)
			page := func(f Filter, limit int) ([]Row, error) { return x.PageWith(t.Context(), f, unwritten, limit) }
			for range 15 {
				f := randomFilter(r)
				f.Minion, f.MinionStatus = "", ""
				if diff := cmp.Diff(m.newest(f), allPages(t, f, page), cmpopts.EquateEmpty()); diff != "" {
					t.Fatalf("the filter %+v gives other jobs (-want +got):\n%s", f, diff)
				}
			}
			check(t, x.Write(t.Context(), unwritten))
		}
	})
}
