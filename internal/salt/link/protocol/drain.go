package protocol

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
)

const (
	// drainInterval is how often a listener is told that the bus is drained.
	drainInterval = 100 * time.Millisecond
	// blockedAfter is how long a read must have taken to count as waiting for data.
	blockedAfter = time.Millisecond
)

// DrainReader reads the bus, and tells a listener when nothing is left to read. Whoever reads through it must deliver
// each whole event before reading on.
type DrainReader struct {
	bus      io.Reader
	listener link.Listener
	stop     context.CancelFunc

	// mu is held while the listener is told, so a read cannot end and deliver an event at the same time.
	mu sync.Mutex
	// reads counts the reads that have begun, and reading says that the last one has not ended.
	reads   uint64
	reading bool
}

// NewDrainReader starts to watch the reads of the bus, until Stop.
func NewDrainReader(bus io.Reader, listener link.Listener) *DrainReader {
	ctx, stop := context.WithCancel(context.Background())
	r := &DrainReader{bus: bus, listener: listener, stop: stop}
	go r.watch(ctx)
	return r
}

// Stop ends the watching. It does not close the bus.
func (r *DrainReader) Stop() { r.stop() }

func (r *DrainReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	r.reads++
	r.reading = true
	r.mu.Unlock()

	n, err := r.bus.Read(p)

	r.mu.Lock()
	r.reading = false
	r.mu.Unlock()
	return n, err
}

func (r *DrainReader) watch(ctx context.Context) {
	pause := drainInterval
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = blockedAfter // On a busy bus, only some moments are quiet.
		if r.tellIfBlocked() {
			pause = drainInterval
		}
	}
}

// tellIfBlocked reports whether one read has lasted for all of blockedAfter, and then tells the listener.
func (r *DrainReader) tellIfBlocked() bool {
	r.mu.Lock()
	at, read := time.Now(), r.reads
	r.mu.Unlock()

	time.Sleep(blockedAfter)

	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.reading || r.reads != read {
		return false
	}
	link.TellDrained(r.listener, at)
	return true
}
