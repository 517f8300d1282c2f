package protocol

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
)

type drainTimes struct {
	link.Listener
	times chan time.Time
}

func (d drainTimes) Drained(at time.Time) { d.times <- at }

func TestTheBusIsDrainedOnlyWhileItsReaderWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bus, master := io.Pipe()
		listener := drainTimes{times: make(chan time.Time, 1000)}
		r := NewDrainReader(bus, listener)
		const backlog, delivery = 5, time.Second
		go master.Write(make([]byte, backlog)) //nolint:errcheck // The reader takes it all.
		go func() {
			for {
				if _, err := r.Read(make([]byte, 1)); err != nil {
					return
				}
				time.Sleep(delivery)
			}
		}()
		began := time.Now()
		first, second := <-listener.times, <-listener.times
		if first.Sub(began) < backlog*delivery || second.Sub(first) > 2*drainInterval {
			t.Errorf("the bus was drained after %v, and again after %v", first.Sub(began), second.Sub(began))
		}
		r.Stop()
		master.Close()
	})
}
