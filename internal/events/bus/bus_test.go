package bus

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// script is a bus that plays a function and ends.
type script func(l link.Listener)

func (s script) Listen(_ context.Context, l link.Listener) { s(l) }

func newBus() *Bus { return New(slog.New(slog.DiscardHandler)) }

// drain gives a stream's tags, with "gap" for a gap, and the error that ends it.
func drain(ctx context.Context, s *Subscription, tag func(*Message) string) (tags []string, err error) {
	for err == nil {
		var batch []*Message
		batch, err = s.Next(ctx)
		for _, m := range batch {
			tags = append(tags, tag(m))
		}
	}
	return tags, err
}

func tagOrGap(m *Message) string {
	if m.Gap != "" {
		return "gap"
	}
	return m.Tag
}

type recorder struct{ heard []string }

func (r *recorder) Connected()         { r.heard = append(r.heard, "up") }
func (r *recorder) Event(e link.Event) { r.heard = append(r.heard, e.Tag) }
func (r *recorder) Disconnected(error) { r.heard = append(r.heard, "gap") }

func TestAGapIsReportedOnceAndInPlace(t *testing.T) {
	bus, early, late := newBus(), &recorder{}, &recorder{}
	bus.AddListener(early)
	stream := bus.Subscribe()
	bus.Run(t.Context(), script(func(l link.Listener) {
		l.Connected()
		l.Event(link.Event{Tag: "a"})
		bus.AddListener(late)
		l.Disconnected(io.EOF)
		l.Disconnected(io.EOF)
		if bus.Connected() {
			t.Error("connected during a gap")
		}
		l.Connected()
		l.Event(link.Event{Tag: "b"})
	}))
	tags, err := drain(t.Context(), stream, tagOrGap)
	for want, got := range map[string][]string{"up a gap up b": early.heard, "up gap up b": late.heard, "a gap b": tags} {
		if strings.Join(got, " ") != want {
			t.Errorf("heard %q, want %q", got, want)
		}
	}
	if !errors.Is(err, ErrClosed) {
		t.Errorf("the stream ended with %v", err)
	}
}

func TestManyStreamsShareOneEncoding(t *testing.T) {
	var want []string
	for i := range 100 {
		want = append(want, strconv.Itoa(i))
	}
	var encodings atomic.Int64
	view := NewView(func(e *Message) string { encodings.Add(1); return e.Tag })
	bus := newBus()
	var readers sync.WaitGroup
	for range 1000 {
		stream := bus.Subscribe()
		readers.Go(func() {
			defer stream.Close()
			if got, err := drain(t.Context(), stream, view.Of); !slices.Equal(got, want) {
				t.Errorf("a stream got %d events, and %v", len(got), err)
			}
		})
	}
	bus.Run(t.Context(), script(func(l link.Listener) {
		for _, tag := range want {
			l.Event(link.Event{Tag: tag})
		}
	}))
	readers.Wait()
	if n := encodings.Load(); n != int64(len(want)) {
		t.Errorf("%d events were encoded %d times", len(want), n)
	}
}

func TestResume(t *testing.T) { synctest.Test(t, testResume) }

func testResume(t *testing.T) {
	bus := newBus()
	stream := bus.Subscribe()
	stream.Close()
	echo := bus.Expect(func(e link.Event) bool { return e.Tag == "a" })
	feed{bus}.Event(link.Event{Tag: "a"})
	feed{bus}.Event(link.Event{Tag: "b"})
	expected := echo.ID(t.Context())
	echo.Close()
	check := func(id, want string) {
		t.Helper()
		resumed, gap := bus.Resume(id)
		defer resumed.Close()
		got := []string{string(gap)}
		if gap == "" {
			batch, _ := resumed.Next(t.Context())
			for _, m := range batch {
				got = append(got, m.Tag)
			}
		}
		if strings.Join(got, "") != want {
			t.Errorf("resuming gives %q, want %q", got, want)
		}
	}
	check(stream.ID(), "ab")
	check(expected, "b")
	check(newBus().Subscribe().ID(), "unknown_id")

	time.Sleep(linger + time.Second)
	feed{bus}.Event(link.Event{Tag: "c"})
	check(stream.ID(), "too_old")
	if bus.heard.weight != 0 {
		t.Errorf("%d bytes are held long after the last stream", bus.heard.weight)
	}
}

func TestOldMessagesAreCompressedAndThenLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bus, data := newBus(), value.NewMap("return", []any{int64(1), []byte{0xff}})
		stream := bus.Subscribe()
		start := stream.ID()
		feed{bus}.Event(link.Event{Tag: "a", Data: data})
		bus.Publish("typed", 1)
		time.Sleep(time.Minute)
		if kept := bus.heard.bounds(); bus.heard.at(0).Data != nil || kept.dropped.number != 0 {
			t.Errorf("after a minute the ring holds %+v", bus.heard.at(0))
		}
		late, _ := stream.Next(t.Context())
		if len(late) != 2 || late[0].Tag != "a" || !late[0].Data.Equal(data) || late[1].Typed != "typed" {
			t.Fatalf("a late stream got %+v", late)
		}
		other, _ := bus.Resume(start)
		if same, _ := other.Next(t.Context()); same[0] != late[0] {
			t.Error("late streams do not share a message")
		}
		other.Close()
		time.Sleep(time.Hour)
		back, gap := bus.Resume(start)
		back.Close()
		if gap != "" {
			t.Errorf("an old id gives the gap %q, though somebody has listened all along", gap)
		}
		stream.Close()
		time.Sleep(linger + time.Minute)
		if _, gap := bus.Resume(start); gap != api.GapTooOld || bus.heard.held != nil {
			t.Errorf("with no listener an old id gives the gap %q, and %d messages are held", gap, len(bus.heard.held))
		}
		if _, gap := bus.Resume(stream.ID()); gap != "" {
			t.Errorf("a stream that has missed nothing gets the gap %q", gap)
		}
	})
}

func TestOnlyTheSlowStreamIsDropped(t *testing.T) {
	for count, size := range map[int]int{MaxLagEvents + 1: 1, 9: MaxLagBytes / 8} {
		bus, data := newBus(), value.NewMap("return", strings.Repeat("x", size))
		slow, quick := bus.Subscribe(), bus.Subscribe()
		for range count {
			feed{bus}.Event(link.Event{Data: data})
			if batch, err := quick.Next(t.Context()); len(batch) != 1 {
				t.Fatalf("the quick stream got %d events, and %v", len(batch), err)
			}
		}
		if _, err := slow.Next(t.Context()); !errors.Is(err, ErrTooSlow) {
			t.Errorf("%d events of %d bytes behind, the slow stream got %v", count, size, err)
		}
	}
}

func TestAStreamGoesOnAfterItsContextEnds(t *testing.T) {
	bus := newBus()
	stream := bus.Subscribe()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := stream.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	feed{bus}.Event(link.Event{Tag: "a"})
	if batch, err := stream.Next(t.Context()); len(batch) != 1 {
		t.Errorf("got %v, %v", batch, err)
	}
}

// BenchmarkTenThousandStreams measures one event's way to every stream.
func BenchmarkTenThousandStreams(b *testing.B) {
	const streams = 10_000
	bus, view := newBus(), NewView(func(e *Message) []byte { return value.JSON(e.Data) })
	var delivered sync.WaitGroup
	for range streams {
		stream := bus.Subscribe()
		go func() {
			_, _ = drain(b.Context(), stream, func(m *Message) string { view.Of(m); delivered.Done(); return "" })
		}()
	}
	for b.Loop() {
		delivered.Add(streams)
		feed{bus}.Event(link.Event{Tag: "a", Data: value.NewMap("return", true)})
		delivered.Wait()
	}
}

func TestStreamsThatAreBehindTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bus := newBus()
		streams := make([]*Subscription, 3*groupSize())
		for i := range streams {
			streams[i] = bus.Subscribe()
			defer streams[i].Close()
		}
		for range 2 * maxBatch {
			feed{bus}.Event(link.Event{Tag: "a"})
		}
		bus.heard.waking = true // No stream is woken until all are waiting.
		var writing atomic.Int64
		for _, stream := range streams {
			go func() {
				if _, err := stream.Next(t.Context()); err == nil {
					writing.Add(1) // It never comes back for more, like one whose client has stopped reading.
				}
			}()
		}
		synctest.Wait()
		go bus.heard.wake()
		for groups := 1; groups <= 3; groups++ {
			synctest.Wait()
			if got, want := int(writing.Load()), groups*groupSize(); got != want {
				t.Errorf("%d streams have had their turn, want %d", got, want)
			}
			time.Sleep(maxWork)
		}
	})
}
