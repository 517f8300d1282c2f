package native

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// lengthSize is the size of the big-endian length that some releases put before a frame.
const lengthSize = 4

// busReader reads the bus, which is a series of msgpack frames {head, body}.
type busReader struct {
	in     *bufio.Reader
	frames *msgpack.Decoder
}

func newBusReader(socket io.Reader) busReader {
	in := bufio.NewReaderSize(socket, 64<<10)
	return busReader{in, msgpack.NewDecoder(in)}
}

// nextBody reads a frame, and leaves its body in the buffer.
func (r busReader) nextBody(body *bytes.Buffer) error {
	body.Reset()
	if err := r.skipLength(); err != nil {
		return err
	}
	fields, err := r.frames.DecodeMapLen()
	for ; fields > 0 && err == nil; fields-- {
		err = r.nextField(body)
	}
	return err
}

// skipLength looks at the frame itself, because the master's release is learned over the bus.
// A length would have to be 2 GiB or more to start with the byte that starts a small map.
func (r busReader) skipLength() error {
	first, err := r.frames.PeekCode()
	if err != nil || msgpcode.IsFixedMap(first) {
		return err
	}
	_, err = r.in.Discard(lengthSize)
	return err
}

func (r busReader) nextField(body *bytes.Buffer) error {
	name, err := r.frames.DecodeString()
	if err != nil {
		return err
	}
	if name != "body" {
		return r.frames.Skip()
	}
	size, err := r.frames.DecodeBytesLen()
	if err == nil {
		_, err = io.CopyN(body, r.in, int64(size))
	}
	return err
}

// eventFrame packs an event as a master of this release takes it.
func eventFrame(r release.Release, tag string, data *value.Map) []byte {
	frame := value.Pack(value.NewMap("head", &value.Map{}, "body", append([]byte(tag+tagEnd), value.Pack(data)...)))
	if !r.WantsEventLength() {
		return frame
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
}
