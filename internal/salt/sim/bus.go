package sim

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// bus hands every event to every subscriber. Like Salt, it queues for a slow one without limit.
type bus struct {
	mu          sync.Mutex
	subscribers map[*subscriber]struct{}
}

type subscriber struct {
	queue net.Buffers
	wake  chan struct{}
}

// subscribe sends events to a connection until either side closes it.
func (b *bus) subscribe(conn net.Conn) {
	s := &subscriber{wake: make(chan struct{}, 1)}
	b.mu.Lock()
	if b.subscribers == nil {
		b.subscribers = map[*subscriber]struct{}{}
	}
	b.subscribers[s] = struct{}{}
	b.mu.Unlock()

	go func() {
		_, _ = io.Copy(io.Discard, conn)
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.subscribers, s)
		close(s.wake)
	}()
	for range s.wake {
		b.mu.Lock()
		queue := s.queue
		s.queue = nil
		b.mu.Unlock()
		if _, err := queue.WriteTo(conn); err != nil {
			return
		}
	}
}

// pull publishes the events that a connection sends, each after its length in four bytes.
func (b *bus) pull(conn net.Conn) {
	for {
		var length uint32
		if err := binary.Read(conn, binary.BigEndian, &length); err != nil {
			return
		}
		packed, err := io.ReadAll(io.LimitReader(conn, int64(length)))
		if err != nil {
			return
		}
		frame, _ := value.Unpack(packed) // Salt drops what it cannot read.
		switch body := value.AsMap(frame).Get("body").(type) {
		case string:
			b.send([]byte(body))
		case []byte:
			b.send(body)
		}
	}
}

func (b *bus) send(body []byte) {
	frame := value.Pack(value.NewMap("head", value.NewMap(), "body", body))
	b.mu.Lock()
	defer b.mu.Unlock()
	for s := range b.subscribers {
		s.queue = append(s.queue, frame)
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// Fire puts an event on the bus.
func (m *Master) Fire(tag string, data *value.Map) { m.fire(new(clock), tag, data.Clone()) }

// fire stamps data, in place as Salt does, and sends it. The past fires no events.
func (m *Master) fire(c *clock, tag string, data *value.Map) {
	data.Set("_stamp", m.now(c).Format(value.StampLayout)+"+00:00")
	if c.isPast() {
		return
	}
	packed := value.Pack(data)
	if limit := int(m.number("max_event_size", 1<<20)); len(packed) > limit {
		packed = value.Pack(trimmed(data, limit/5))
	}
	m.bus.send(append([]byte(tag+"\n\n"), packed...))
}

// trimmed replaces each value above limit with Salt's marker, looking inside maps.
func trimmed(data *value.Map, limit int) *value.Map {
	out := value.NewMap()
	for key, v := range data.All() {
		if inner, ok := v.(*value.Map); ok {
			v = trimmed(inner, limit)
		} else if len(value.Pack(v)) > limit {
			v = "VALUE_TRIMMED"
		}
		out.Append(key, v)
	}
	return out
}

func epoch(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
