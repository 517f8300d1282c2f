package packed

import (
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/saltgate/saltgate/normalize/value"
)

// A reader turns msgpack straight into nodes. Values in between would be garbage of many times its size,
// and what is kept would lie scattered through it, holding pages that could else go back to the system.
type reader struct {
	*Packer
	raw     []byte
	rest    *bytes.Reader
	decoder *msgpack.Decoder
}

func read(p *Packer, raw []byte) (slot, error) {
	r := reader{p, raw, bytes.NewReader(raw), msgpack.GetDecoder()}
	defer msgpack.PutDecoder(r.decoder)
	r.decoder.Reset(r.rest)
	p.slots, p.keys = p.slots[:0], p.keys[:0]
	root, err := r.value(0)
	if err == nil && r.rest.Len() > 0 {
		err = errNoMap
	}
	return root, err
}

func (r *reader) offset() int { return len(r.raw) - r.rest.Len() }

func (r *reader) value(depth int) (slot, error) {
	start := r.offset()
	code, err := r.decoder.PeekCode()
	switch {
	case err != nil:
		return 0, err
	case depth > value.MaxDepth:
		return 0, value.ErrTooDeep
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return r.container(dict, r.decoder.DecodeMapLen, depth)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return r.container(list, r.decoder.DecodeArrayLen, depth)
	case msgpcode.IsFixedNum(code) || msgpcode.Uint8 <= code && code <= msgpcode.Int64 && code != msgpcode.Uint64:
		n, err := r.decoder.DecodeInt64()
		r.scratch = appendHead(r.scratch[:0], number, n)
		return r.store(true, 0), err
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		var content []byte
		content, err = r.text()
		if err == nil && utf8.Valid(content) {
			return r.leaf(text, content), nil
		}
	default:
		_, err = value.UnpackNext(r.decoder)
	}
	if err != nil {
		return 0, err
	}
	return r.leaf(other, r.raw[start:r.offset()]), nil
}

func (r *reader) leaf(kind byte, body []byte) slot {
	r.scratch = append(appendHead(r.scratch[:0], kind, int64(len(body))), body...)
	return r.store(true, 0)
}

func (r *reader) text() ([]byte, error) {
	n, err := r.decoder.DecodeBytesLen()
	if err != nil || n < 0 || n > r.rest.Len() {
		return nil, io.ErrUnexpectedEOF
	}
	start := r.offset()
	_, err = r.rest.Seek(int64(n), io.SeekCurrent)
	return r.raw[start : start+n], err
}

// key puts the next value on the stack of keys.
func (r *reader) key() error {
	start := r.offset()
	code, err := r.decoder.PeekCode()
	if err == nil && msgpcode.IsString(code) {
		_, err = r.text()
	} else {
		_, err = value.UnpackNext(r.decoder)
	}
	r.keys = append(r.keys, r.raw[start:r.offset()]...)
	return err
}

func (r *reader) container(kind byte, length func() (int, error), depth int) (slot, error) {
	firstSlot, firstKey := len(r.slots), len(r.keys)
	items, err := length()
	for i := 0; i < items && err == nil; i++ {
		if kind == dict {
			err = r.key()
		}
		if err == nil {
			var item slot
			item, err = r.value(depth + 1)
			r.slots = append(r.slots, item)
		}
	}
	n := items
	if kind == dict && err == nil {
		n, err = r.shapeOf(r.keys[firstKey:], items)
	}
	if err != nil {
		return 0, err
	}
	own := r.slots[firstSlot:]
	r.scratch = appendContainer(r.scratch[:0], kind, n, own)
	r.slots = r.slots[:firstSlot]
	r.keys = r.keys[:firstKey]
	allShared := !slices.ContainsFunc(own, func(s slot) bool { return !s.shared() })
	return r.store(allShared, items), nil
}
