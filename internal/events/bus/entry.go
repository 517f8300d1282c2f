package bus

import (
	"crypto/cipher"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// entryField is the one field of an entry of the Redis stream.
const entryField = "e"

// Key tells one event from all others, and is the same on every replica that hears or makes it. It is empty if nothing does.
type Key string

// NewKey gives the key of an event that these words describe.
func NewKey(words ...string) Key {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", words))
	return Key(sum[:16])
}

// KeyOf gives the key of an event of the bus, by the microsecond that Salt stamps on it.
func KeyOf(e link.Event) Key {
	if !e.Data.Has("_stamp") {
		return ""
	}
	return NewKey(e.Tag, e.Data.Text("_stamp"), e.Data.Text("id"))
}

// entry is a message on its way through Redis.
type entry struct {
	At     time.Time
	Gap    api.GapCause
	Key    Key
	Packed []byte
}

func (p position) String() string { return fmt.Sprintf("%d-%d", p.term, p.number) }

// sealer encrypts entries, as they hold returns and inline pillar. One goroutine at a time may use it.
type sealer struct {
	secret store.Secret
	// A key is good for only so many random nonces, so each span of positions has its own.
	span position
	aead cipher.AEAD
}

func (s *sealer) cipher(p position) cipher.AEAD {
	span := position{p.term, p.number >> 24}
	if s.aead == nil || span != s.span {
		s.span = span
		s.aead, _ = s.secret.Cipher("events " + span.String()) // Share has shown that the secret gives keys.
	}
	return s.aead
}

func (s *sealer) seal(p position, e entry) []byte {
	packed, _ := msgpack.Marshal(e) // Its fields always encode.
	return s.cipher(p).Seal(nil, nil, packed, []byte(p.String()))
}

// open gives a gap for an entry that cannot be read, such as one from before the secret was replaced.
func (s *sealer) open(stored redis.XMessage) *Message {
	m := &Message{}
	var e entry
	_, _ = fmt.Sscanf(stored.ID, "%d-%d", &m.position.term, &m.position.number) // Redis has no other form of id.
	sealed, _ := stored.Values[entryField].(string)
	packed, err := s.cipher(m.position).Open(nil, nil, []byte(sealed), []byte(stored.ID))
	if err != nil || msgpack.Unmarshal(packed, &e) != nil {
		e = entry{At: time.Now(), Gap: api.GapFailover}
	}
	m.At = e.At
	m.Gap = e.Gap
	m.Packed = e.Packed
	m.key = e.Key
	m.weight = len(sealed)
	return m
}
