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
			for range 15 {
				f := randomFilter(r)
				f.Minion, f.MinionStatus = "", ""
				if diff := cmp.Diff(m.newest(f), pagedWith(t, x, f, unwritten), cmpopts.EquateEmpty()); diff != "" {
					t.Fatalf("the filter %+v gives other jobs (-want +got):\n%s", f, diff)
				}
			}
			check(t, x.Write(t.Context(), unwritten))
		}
	})
}

func pagedWith(t *testing.T, x *Index, f Filter, unwritten []Change) (jids []string) {
	for {
		rows, err := x.PageWith(t.Context(), f, unwritten, 7)
		check(t, err)
		if len(rows) == 0 {
			return jids
		}
		for _, row := range rows {
			jids = append(jids, row.JID)
			f.Before = row.Seq
		}
	}
}
