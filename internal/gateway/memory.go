package gateway

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// The process is idle when it allocates less than idleBytes in idlePeriod.
	idlePeriod = 2 * time.Second
	idleBytes  = 256 << 10
	// minGarbage is the least that is worth a collection. In a large heap it is a quarter of what is in use.
	minGarbage = 8 << 20
)

func (g *Gateway) openMemory(context.Context) error {
	g.tasks = append(g.tasks, releaseWhenIdle)
	return nil
}

// releaseWhenIdle gives the garbage of a burst back to the system, which Go would keep for the next one.
// The memory of the master's host is the master's first.
func releaseWhenIdle(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	var seen, released uint64
	for tick := time.Tick(idlePeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(heap)
		allocated, live := heap[0].Value.Uint64(), heap[1].Value.Uint64()
		if allocated-seen < idleBytes && allocated-released > max(minGarbage, live/4) {
			debug.FreeOSMemory()
			released = allocated
		}
		seen = allocated
	}
}
