package server

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A burst is over when one lullPeriod allocates less than a lullShare'th of the garbage since the last release.
	// A master is never quite idle, and under a steady load this comes to one release a minute.
	lullPeriod, lullShare = 2 * time.Second, 32
	// minGarbage is the least that is worth a collection. In a large heap it is a quarter of what is in use.
	minGarbage = 4 << 20
	// A small heap may grow by headroom between collections, or by maxGrowth percent if that is less.
	headroom, maxGrowth = 24 << 20, 400
)

func (g *Gateway) openMemory(context.Context) error {
	if os.Getenv("GOGC") == "" {
		spaceCollections(g.stopping)
	}
	g.tasks = append(g.tasks, releaseAfterBursts)
	return nil
}

// spaceCollections keeps a small heap from being collected every few requests, for which Go has no setting.
// It runs again after each collection.
func spaceCollections(ctx context.Context) {
	_, live := heapBytes()
	debug.SetGCPercent(int(min(max(100*headroom/max(live, 1), 100), maxGrowth)))
	if ctx.Err() == nil {
		runtime.AddCleanup(new(*byte), spaceCollections, ctx)
	}
}

func heapBytes() (allocated, live uint64) {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64(), heap[1].Value.Uint64()
}

// releaseAfterBursts gives the garbage of a burst back to the system, which Go would keep for the next one.
// The memory of the master's host is the master's first.
func releaseAfterBursts(ctx context.Context) {
	var seen, released uint64
	for tick := time.Tick(lullPeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		allocated, live := heapBytes()
		if allocated-released > max(minGarbage, live/4, lullShare*(allocated-seen)) {
			runtime.GC() // Pools let go of their buffers at the second collection.
			debug.FreeOSMemory()
			released = allocated
		}
		seen = allocated
	}
}
