package value

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

var packBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Pack encodes a value as Salt would. It panics on a Go type that is no value, which is a fault in the caller.
func Pack(v any) []byte {
	buf, _ := packBuffers.Get().(*bytes.Buffer)
	buf.Reset()
	enc := msgpack.GetEncoder()
	defer msgpack.PutEncoder(enc)
	enc.Reset(buf)
	if err := pack(enc, v); err != nil {
		panic(err)
	}
	if buf.Cap() > maxKeptBuffer {
		return buf.Bytes()
	}
	defer packBuffers.Put(buf)
	return bytes.Clone(buf.Bytes())
}

func pack(enc *msgpack.Encoder, v any) error {
	switch v := canonical(v).(type) {
	case string:
		return enc.EncodeString(v)
	case int64:
		return enc.EncodeInt(v)
	case bool:
		return enc.EncodeBool(v)
	case float64:
		return enc.EncodeFloat64(v)
	case nil, uint64, []byte:
		return enc.Encode(v)
	case time.Time:
		text := v.Format(extTimeLayout)
		if err := enc.EncodeExtHeader(extTime, len(text)); err != nil {
			return err
		}
		_, err := io.WriteString(enc.Writer(), text)
		return err
	case []any:
		return packList(enc, v)
	case *Map:
		return packMap(enc, v)
	}
	return fmt.Errorf("value: cannot pack a %T", v)
}

func packList(enc *msgpack.Encoder, list []any) error {
	if err := enc.EncodeArrayLen(len(list)); err != nil {
		return err
	}
	for _, item := range list {
		if err := pack(enc, item); err != nil {
			return err
		}
	}
	return nil
}

func packMap(enc *msgpack.Encoder, m *Map) error {
	if err := enc.EncodeMapLen(m.Len()); err != nil {
		return err
	}
	for _, e := range m.Entries() {
		if err := pack(enc, e.Key); err != nil {
			return err
		}
		if err := pack(enc, e.Value); err != nil {
			return err
		}
	}
	return nil
}
