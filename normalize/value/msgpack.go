package value

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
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

// maxPrealloc keeps a forged length from reserving memory that the data does not fill.
const maxPrealloc = 4096

// Unpack decodes exactly one msgpack value.
func Unpack(data []byte) (any, error) {
	r := bytes.NewReader(data)
	dec := msgpack.GetDecoder()
	defer msgpack.PutDecoder(dec)
	dec.Reset(r)
	v, err := UnpackNext(dec)
	if err == nil && r.Len() > 0 {
		return nil, errTrailing
	}
	return v, err
}

// UnpackNext decodes the next value of a stream.
func UnpackNext(dec *msgpack.Decoder) (any, error) { return unpack(dec, 0) }

func unpack(dec *msgpack.Decoder, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	code, err := dec.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		s, err := dec.DecodeString()
		if !utf8.ValidString(s) {
			return []byte(s), err
		}
		return s, err
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return unpackMap(dec, depth)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return unpackList(dec, depth)
	case msgpcode.IsExt(code):
		return unpackExt(dec, depth)
	}
	v, err := dec.DecodeInterfaceLoose()
	if n, ok := v.(uint64); ok && n <= math.MaxInt64 {
		return int64(n), err
	}
	return v, err
}

func unpackMap(dec *msgpack.Decoder, depth int) (any, error) {
	n, err := dec.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	m := &Map{entries: make([]Entry, 0, min(n, maxPrealloc))}
	for range n {
		key, err := unpack(dec, depth+1)
		if err != nil {
			return nil, err
		}
		v, err := unpack(dec, depth+1)
		if err != nil {
			return nil, err
		}
		m.Set(key, v)
	}
	return m, nil
}

func unpackList(dec *msgpack.Decoder, depth int) (any, error) {
	n, err := dec.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	list := make([]any, 0, min(n, maxPrealloc))
	for range n {
		v, err := unpack(dec, depth+1)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	return list, nil
}

// unpackExt reads a time or a constant. What it cannot read stays bytes, so that the rest of the record survives.
func unpackExt(dec *msgpack.Decoder, depth int) (any, error) {
	id, n, err := dec.DecodeExtHeader()
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if _, err := io.CopyN(&body, dec.Buffered(), int64(n)); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	raw := body.Bytes()
	switch id {
	case extTime:
		if t, err := time.Parse(extTimeLayout, string(raw)); err == nil {
			return t, nil
		}
	case extConstant:
		if pair, err := unpack(msgpack.NewDecoder(&body), depth+1); err == nil {
			return pair, nil
		}
	}
	return FromBytes(raw), nil
}

// Pack encodes a value as Salt would. It panics on a Go type that is no value, which is a fault in the caller.
func Pack(v any) []byte {
	var buf bytes.Buffer
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(&buf)
	if err := pack(enc, v); err != nil {
		panic(err)
	}
	return buf.Bytes()
}

func pack(enc *msgpack.Encoder, v any) error {
	switch v := canonical(v).(type) {
	case string:
		return enc.EncodeString(v)
	case int64:
		return enc.EncodeInt(v)
	case nil, bool, uint64, float64, []byte:
		return enc.Encode(v)
	case time.Time:
		text := v.Format(extTimeLayout)
		if err := enc.EncodeExtHeader(extTime, len(text)); err != nil {
			return err
		}
		_, err := io.WriteString(enc.Writer(), text)
		return err
	case []any:
		err := enc.EncodeArrayLen(len(v))
		for _, item := range v {
			err = cmp.Or(err, pack(enc, item))
		}
		return err
	case *Map:
		err := enc.EncodeMapLen(v.Len())
		for _, e := range v.Entries() {
			err = cmp.Or(err, pack(enc, e.Key), pack(enc, e.Value))
		}
		return err
	}
	return fmt.Errorf("value: cannot pack a %T", v)
}
