package bus

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
)

// position is the place after a message. Messages are numbered from 1 in each term of a leader.
// One process has only the term 0.
type position struct{ term, number uint64 }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.term, other.term), cmp.Compare(p.number, other.number))
}

// positionBits is the size of a term or a number. The other bits of an id show that it is one.
const positionBits = 44

// ids names positions. Each is encrypted, so that a listener cannot count the events that are hidden from it,
// and an id that was made under another key is known to be one.
type ids struct{ cipher cipher.Block }

// newIDs takes a key of 32 bytes.
func newIDs(key []byte) ids {
	block, _ := aes.NewCipher(key) // It fails only for a key of another size.
	return ids{block}
}

func randomKey() []byte {
	key := make([]byte, 32)
	rand.Read(key)
	return key
}

func (i ids) encode(p position) string {
	block := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, p.term), p.number)
	i.cipher.Encrypt(block, block)
	return hex.EncodeToString(block)
}

func (i ids) decode(id string) (p position, ok bool) {
	block, err := hex.DecodeString(id)
	if err != nil || len(block) != aes.BlockSize {
		return p, false
	}
	i.cipher.Decrypt(block, block)
	p = position{binary.BigEndian.Uint64(block), binary.BigEndian.Uint64(block[8:])}
	return p, (p.term|p.number)>>positionBits == 0
}

// ID is the id from which to resume after a message of a stream.
func (b *Bus) ID(m *Message) string { return b.ids.encode(m.position) }
