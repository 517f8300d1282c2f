package protocol

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
)

// firstPause is the wait before the first new attempt to connect to the bus. It doubles with each quick failure.
const firstPause = 50 * time.Millisecond

// KeepListening calls listen until ctx ends, and tells l each time that it has failed.
func KeepListening(ctx context.Context, l link.Listener, maxPause time.Duration, listen func() error) {
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		err := listen()
		if ctx.Err() != nil {
			return
		}
		l.Disconnected(err)
		if time.Since(began) > maxPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
