package value

import (
	"bytes"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Salt's msgpack extensions, from salt/payload.py.
const (
	extTime       = 78
	extConstant   = 79
	extTimeLayout = "20060102T15:04:05.000000"
)

const (
	// maxPrealloc keeps a forged length from reserving memory that the data does not fill.
	maxPrealloc = 4096
	// maxKeptBuffer is the largest buffer that is kept for the next value.
	maxKeptBuffer = 1 << 20
	// maxInterned is the length of the longest text that is interned.
	maxInterned = 40
)

// unpacker interns the short texts that it has read, as each state and each event repeats the same few.
type unpacker struct {
	*msgpack.Decoder
	// whole is the input if it is all in memory, and unread then tells the decoder's place in it.
	// A stream goes through buffer.
	whole  []byte
	unread *bytes.Reader
	buffer []byte
	// Values are mostly new, and would push the keys out of a table that they shared.
	keys, values internTable
}

// internTable is a small cache of decoded strings. Each bucket holds two, as two common keys with the same hash
// would otherwise keep evicting each other.
type internTable [128][2]any

func (k *internTable) intern(raw []byte) any {
	if len(raw) > maxInterned {
		return copyOf(raw)
	}
	bucket := &k[maphash.Bytes(textSeed, raw)%uint64(len(k))]
	for _, known := range bucket {
		if text, ok := known.(string); ok && text == string(raw) {
			return known
		}
	}
	bucket[0], bucket[1] = copyOf(raw), bucket[0]
	return bucket[0]
}

var (
	unpackers = sync.Pool{New: func() any { return new(unpacker) }}
	textSeed  = maphash.MakeSeed()
)

// Unpack decodes exactly one msgpack value.
func Unpack(data []byte) (any, error) {
	r := bytes.NewReader(data)
	dec := msgpack.GetDecoder()
	defer msgpack.PutDecoder(dec)
	dec.Reset(r)
	v, err := unpack(dec, data, r)
	if err == nil && r.Len() > 0 {
		return nil, errTrailing
	}
	return v, err
}

// UnpackNext decodes the next value of a stream.
func UnpackNext(dec *msgpack.Decoder) (any, error) { return unpack(dec, nil, nil) }

func unpack(dec *msgpack.Decoder, whole []byte, unread *bytes.Reader) (any, error) {
	u, _ := unpackers.Get().(*unpacker)
	u.Decoder, u.whole, u.unread = dec, whole, unread
	v, err := u.value(0)
	u.Decoder, u.whole, u.unread = nil, nil, nil
	if cap(u.buffer) <= maxKeptBuffer {
		unpackers.Put(u)
	}
	return v, err
}

func (u *unpacker) value(depth int) (any, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	code, err := u.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		raw, err := u.text()
		return u.values.intern(raw), err
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return u.readMap(depth)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return u.readList(depth)
	case msgpcode.IsExt(code):
		return u.readExt(depth)
	}
	v, err := u.DecodeInterfaceLoose()
	if n, ok := v.(uint64); ok && n <= math.MaxInt64 {
		return int64(n), err
	}
	return v, err
}

// text reads a string or bytes, which are good until the next read.
func (u *unpacker) text() ([]byte, error) {
	n, err := u.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	return u.read(n)
}

// read never reserves much more than it has already been given.
func (u *unpacker) read(n int) ([]byte, error) {
	if u.unread != nil {
		rest := u.whole[len(u.whole)-u.unread.Len():]
		if n < 0 || n > len(rest) {
			return nil, io.ErrUnexpectedEOF
		}
		_, err := u.unread.Seek(int64(n), io.SeekCurrent)
		return rest[:n], err
	}
	u.buffer = u.buffer[:0]
	for len(u.buffer) < n {
		have := len(u.buffer)
		step := min(n-have, max(have, maxPrealloc))
		u.buffer = slices.Grow(u.buffer, step)[:have+step]
		if err := u.ReadFull(u.buffer[have:]); err != nil {
			return nil, err
		}
	}
	return u.buffer, nil
}

func copyOf(raw []byte) any {
	if utf8.Valid(raw) {
		return string(raw)
	}
	return bytes.Clone(raw)
}

func (u *unpacker) key(depth int) (any, error) {
	if code, err := u.PeekCode(); err != nil || !msgpcode.IsFixedString(code) {
		return u.value(depth)
	}
	raw, err := u.text()
	return u.keys.intern(raw), err
}

func (u *unpacker) readMap(depth int) (any, error) {
	n, err := u.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	m := &Map{entries: make([]Entry, 0, min(n, maxPrealloc))}
	if n >= indexFrom {
		m.index = make(map[any]int, min(n, maxPrealloc))
	}
	for range n {
		key, err := u.key(depth + 1)
		if err != nil {
			return nil, err
		}
		v, err := u.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}

func (u *unpacker) readList(depth int) (any, error) {
	n, err := u.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	list := make([]any, 0, min(n, maxPrealloc))
	for range n {
		v, err := u.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	return list, nil
}

// readExt reads a time or a constant. What it cannot read stays bytes, so that the rest of the record survives.
func (u *unpacker) readExt(depth int) (any, error) {
	id, n, err := u.DecodeExtHeader()
	if err != nil {
		return nil, err
	}
	raw, err := u.read(n)
	if err != nil {
		return nil, err
	}
	switch id {
	case extTime:
		if t, err := time.Parse(extTimeLayout, string(raw)); err == nil {
			return t, nil
		}
	case extConstant:
		inner := &unpacker{Decoder: msgpack.NewDecoder(bytes.NewReader(raw))}
		if pair, err := inner.value(depth + 1); err == nil {
			return pair, nil
		}
	}
	return copyOf(raw), nil
}
