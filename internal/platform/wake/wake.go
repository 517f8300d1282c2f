// Package wake lets one goroutine tell another that it has work.
package wake

// Signal wakes the one goroutine that receives from it. Raises that come before that count as one.
type Signal chan struct{}

// NewSignal makes a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
