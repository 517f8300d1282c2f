package server

// ballastBytes is how much more garbage than by default may gather between two collections.
const ballastBytes = 16 << 20

// newBallast gives memory that is never touched, so that it takes no room but counts as live heap.
// Go would otherwise collect a heap of a few megabytes every few requests, which slows reads by a third.
// It has no setting for a least size, and a higher GOGC would also multiply a large heap.
func newBallast() []byte { return make([]byte, ballastBytes) }
