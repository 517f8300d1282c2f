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

func newHub() *Hub { return NewHub(slog.New(slog.DiscardHandler)) }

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
	hub, early, late := newHub(), &recorder{}, &recorder{}
	hub.Tap(early)
	stream := hub.Subscribe()
	hub.Run(t.Context(), script(func(l link.Listener) {
		l.Connected()
		l.Event(link.Event{Tag: "a"})
		hub.Tap(late)
		l.Disconnected(io.EOF)
		l.Disconnected(io.EOF)
		if hub.Connected() {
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
	hub := newHub()
	var readers sync.WaitGroup
	for range 1000 {
		stream := hub.Subscribe()
		readers.Go(func() {
			defer stream.Close()
			if got, err := drain(t.Context(), stream, view.Of); !slices.Equal(got, want) {
				t.Errorf("a stream got %d events, and %v", len(got), err)
			}
		})
	}
	hub.Run(t.Context(), script(func(l link.Listener) {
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
	hub := newHub()
	stream := hub.Subscribe()
	stream.Close()
	echo := hub.Expect(func(e link.Event) bool { return e.Tag == "a" })
	feed{hub}.Event(link.Event{Tag: "a"})
	feed{hub}.Event(link.Event{Tag: "b"})
	expected := echo.ID(t.Context())
	echo.Close()
	check := func(id, want string) {
		t.Helper()
		resumed, gap := hub.Resume(id)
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
	check(newHub().Subscribe().ID(), "unknown_id")

	time.Sleep(linger + time.Second)
	feed{hub}.Event(link.Event{Tag: "c"})
	check(stream.ID(), "too_old")
	if hub.heard.weight != 0 {
		t.Errorf("%d bytes are held long after the last stream", hub.heard.weight)
	}
}

func TestOldMessagesAreFoldedAndThenLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, data := newHub(), value.NewMap("return", []any{int64(1), []byte{0xff}})
		stream := hub.Subscribe()
		start := stream.ID()
		feed{hub}.Event(link.Event{Tag: "a", Data: data})
		hub.Publish("typed", 1)
		time.Sleep(time.Minute)
		if kept := hub.heard.bounds(); hub.heard.at(0).Data != nil || kept.dropped.number != 0 {
			t.Errorf("after a minute the ring holds %+v", hub.heard.at(0))
		}
		late, _ := stream.Next(t.Context())
		if len(late) != 2 || late[0].Tag != "a" || !late[0].Data.Equal(data) || late[1].Typed != "typed" {
			t.Fatalf("a late stream got %+v", late)
		}
		other, _ := hub.Resume(start)
		if same, _ := other.Next(t.Context()); same[0] != late[0] {
			t.Error("late streams do not share a message")
		}
		other.Close()
		time.Sleep(time.Hour)
		back, gap := hub.Resume(start)
		back.Close()
		if gap != "" {
			t.Errorf("an old id gives the gap %q, though somebody has listened all along", gap)
		}
		stream.Close()
		time.Sleep(linger + time.Minute)
		if _, gap := hub.Resume(start); gap != api.GapTooOld || hub.heard.held != nil {
			t.Errorf("with no listener an old id gives the gap %q, and %d messages are held", gap, len(hub.heard.held))
		}
		if _, gap := hub.Resume(stream.ID()); gap != "" {
			t.Errorf("a stream that has missed nothing gets the gap %q", gap)
		}
	})
}

func TestOnlyTheSlowStreamIsDropped(t *testing.T) {
	for count, size := range map[int]int{MaxLagEvents + 1: 1, 9: MaxLagBytes / 8} {
		hub, data := newHub(), value.NewMap("return", strings.Repeat("x", size))
		slow, quick := hub.Subscribe(), hub.Subscribe()
		for range count {
			feed{hub}.Event(link.Event{Data: data})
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
	hub := newHub()
	stream := hub.Subscribe()
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := stream.Next(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	feed{hub}.Event(link.Event{Tag: "a"})
	if batch, err := stream.Next(t.Context()); len(batch) != 1 {
		t.Errorf("got %v, %v", batch, err)
	}
}

// BenchmarkTenThousandStreams measures one event's way to every stream.
func BenchmarkTenThousandStreams(b *testing.B) {
	const streams = 10_000
	hub, view := newHub(), NewView(func(e *Message) []byte { return value.JSON(e.Data) })
	var delivered sync.WaitGroup
	for range streams {
		stream := hub.Subscribe()
		go func() {
			_, _ = drain(b.Context(), stream, func(m *Message) string { view.Of(m); delivered.Done(); return "" })
		}()
	}
	for b.Loop() {
		delivered.Add(streams)
		feed{hub}.Event(link.Event{Tag: "a", Data: value.NewMap("return", true)})
		delivered.Wait()
	}
}
