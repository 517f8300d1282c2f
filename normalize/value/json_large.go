package value

import (
	"encoding/json"
	"io"
)

// largeWeight is the weight from which a buffer that grows step by step would leave too much garbage.
const largeWeight = 8 << 20

// FittedJSON gives JSON(v), for a value that may be huge. It measures such a value first, and allocates only once.
func FittedJSON(v any) json.RawMessage {
	if Weigh(v) < largeWeight {
		return JSON(v)
	}
	return AppendJSON(make([]byte, 0, compact.size(v)), v)
}

// SpacedJSONSize gives the length of SpacedJSON(v), without holding that in memory.
func SpacedJSONSize(v any) int { return spaced.size(v) }

// WriteSpacedJSON writes SpacedJSON(v) piece by piece. It writes nothing more after an error.
func WriteSpacedJSON(w io.Writer, v any) (err error) {
	spaced.inPieces(v, func(piece []byte) {
		if err == nil {
			_, err = w.Write(piece)
		}
	})
	return err
}

func (l layout) size(v any) (size int) {
	l.inPieces(v, func(piece []byte) { size += len(piece) })
	return size
}

// inPieces calls drain with each piece of a value's JSON. A piece is good until drain returns.
func (l layout) inPieces(v any, drain func(piece []byte)) {
	l.drain = drain
	drain(l.appendValue(nil, v))
}
