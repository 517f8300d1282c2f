package events

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/saltgate/saltgate/internal/master"
)

// ids names positions in the ring. Each is encrypted under a key of this run, so that a listener cannot
// count the events that are hidden from it, and an id from another run is known to be one.
type ids struct{ cipher cipher.Block }

func newIDs() ids {
	key := make([]byte, 16)
	_, _ = rand.Read(key)          // It never fails.
	block, _ := aes.NewCipher(key) // It fails only for a key of another size.
	return ids{block}
}

func (i ids) encode(position uint64) string {
	block := binary.BigEndian.AppendUint64(make([]byte, 8, aes.BlockSize), position)
	i.cipher.Encrypt(block, block)
	return hex.EncodeToString(block)
}

func (i ids) decode(id string) (position uint64, ok bool) {
	block, err := hex.DecodeString(id)
	if err != nil || len(block) != aes.BlockSize {
		return 0, false
	}
	i.cipher.Decrypt(block, block)
	return binary.BigEndian.Uint64(block[8:]), binary.BigEndian.Uint64(block) == 0
}

// ID is the id from which to resume after a message.
func (h *Hub) ID(m *Message) string { return h.ids.encode(m.number + 1) }

// expectation is somebody's wait for an event that they fire.
type expectation struct {
	is func(master.Event) bool
	id chan string
}

// Expect gives the id of the next event that passes a quick test. An event meets at most one expectation.
// From now on events are kept, so that a stream can resume from the id. The caller must call done.
func (h *Hub) Expect(is func(master.Event) bool) (id <-chan string, done func()) {
	keeper, e := h.Subscribe(), &expectation{is, make(chan string, 1)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.expected = append(h.expected, e)
	return e.id, func() {
		keeper.Close()
		h.mu.Lock()
		defer h.mu.Unlock()
		h.expected = slices.DeleteFunc(h.expected, func(other *expectation) bool { return other == e })
	}
}

func (h *Hub) meetExpectation(m *Message) {
	if i := slices.IndexFunc(h.expected, func(e *expectation) bool { return e.is(m.Event) }); i >= 0 {
		h.expected[i].id <- h.ID(m)
		h.expected = slices.Delete(h.expected, i, i+1)
	}
}
