//go:build external

package index

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
)

func benchBoth(b *testing.B, bench func(*testing.B, *Index)) {
	b.Helper()
	for _, kind := range []store.Kind{store.SQLite, store.PostgreSQL} {
		b.Run(string(kind), func(b *testing.B) { bench(b, open(b, storetest.Open(b, kind))) })
	}
}

// BenchmarkSeveralTerms reads the first page of filters on several terms, in a history of 100,000 jobs.
func BenchmarkSeveralTerms(b *testing.B) {
	const jobs, perWrite = 100_000, 1000
	half, otherHalf, most, ticket := labels[0], labels[1], labels[2], labels[3]
	benchBoth(b, func(b *testing.B, x *Index) {
		var changes []Change
		for i := range jobs {
			c := job(i, api.JobSucceeded, fmt.Sprint("web", i%101), []Term{half, otherHalf}[i%2])
			if i%5 > 0 {
				c.Labels = append(c.Labels, most)
			}
			if i%5000 == 1 {
				c.Labels = append(c.Labels, ticket)
			}
			changes = append(changes, c)
			if len(changes) == perWrite {
				check(b, x.Write(b.Context(), changes))
				changes = nil
			}
		}
		for _, c := range []struct {
			name   string
			filter Filter
		}{
			{"one label", Filter{Labels: []Term{half}}},
			{"a rare label and a common one", Filter{Labels: []Term{ticket, most}}},
			{"a minion and a common label", Filter{Minion: "web7", Labels: []Term{most}}},
			{"two common labels", Filter{Labels: []Term{half, most}}},
			{"two common labels that never meet", Filter{Labels: []Term{half, otherHalf}}},
		} {
			b.Run(c.name, func(b *testing.B) {
				for b.Loop() {
					_, err := x.Page(b.Context(), c.filter, 50)
					check(b, err)
				}
			})
		}
	})
}

// BenchmarkExpiry expires 64 jobs of 10,000 returns, and reports the longest Write and Page that ran meanwhile.
func BenchmarkExpiry(b *testing.B) {
	const jobs, minions = 64, 10_000
	benchBoth(b, func(b *testing.B, x *Index) {
		ctx := b.Context()
		var write, page, deletion time.Duration
		written := jobs
		for b.Loop() {
			b.StopTimer()
			var seqs []int64
			for i := range jobs {
				c := fleetJob(i, minions, `{"return": true, "retcode": 0, "success": true}`)
				check(b, x.Write(ctx, []Change{c}))
				seqs = append(seqs, seqAt(c.Started))
			}
			b.StartTimer()

			done := make(chan struct{})
			var callers sync.WaitGroup
			callers.Go(func() {
				write = max(write, longestCall(b, done, func() error {
					written++
					return x.Write(ctx, []Change{job(written, api.JobSucceeded, "db1")})
				}))
			})
			callers.Go(func() {
				page = max(page, longestCall(b, done, func() error {
					_, err := x.Page(ctx, Filter{Minion: "web7"}, 50)
					return err
				}))
			})
			began := time.Now()
			check(b, x.Delete(ctx, seqs))
			deletion = max(deletion, time.Since(began))
			check(b, x.Sweep(ctx))
			close(done)
			callers.Wait()
		}
		b.ReportMetric(deletion.Seconds()*1000, "ms/delete")
		b.ReportMetric(write.Seconds()*1000, "ms/longest-write")
		b.ReportMetric(page.Seconds()*1000, "ms/longest-page")
	})
}

// longestCall repeats a call until done is closed, and gives the longest time that it took.
func longestCall(b *testing.B, done <-chan struct{}, call func() error) (longest time.Duration) {
	b.Helper()
	for {
		began := time.Now()
		if err := call(); err != nil {
			b.Error(err)
		}
		longest = max(longest, time.Since(began))
		select {
		case <-done:
			return longest
		case <-time.After(20 * time.Millisecond):
		}
	}
}
