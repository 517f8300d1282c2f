//go:build external

package bus

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// replica is a bus on a Redis. It reads only when told to, until it follows.
type replica struct {
	*Bus
	t     *testing.T
	relay *Relay
}

func newReplica(t *testing.T, server *servertest.Redis) *replica {
	c, err := cluster.Open(t.Context(), cluster.Options{URL: server.URL, Log: slog.New(slog.DiscardHandler)})
	testkit.Check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	r := &replica{Bus: newBus(), t: t}
	r.relay, err = r.Share(t.Context(), c, store.Secret("the replicas' secret"))
	testkit.Check(t, err)
	return r
}

func (r *replica) start(task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	stop = func() { cancel(); running.Wait() }
	r.t.Cleanup(stop)
	return stop
}

func (r *replica) follow() *replica {
	r.start(r.relay.Follow)
	return r
}

// lead returns once the term has begun. An event is packed as its tag, and any padding.
func (r *replica) lead() (resign func()) {
	before := r.streamed.bounds().newest.term
	resign = r.start(func(ctx context.Context) {
		r.relay.Feed(ctx, func(m *Message, _ string) ([]byte, Key) {
			return []byte(m.Tag + " " + m.Data.Text("padding")), KeyOf(m.Event)
		})
	})
	testkit.Eventually(r.t, "the term to begin", func() bool { return r.streamed.bounds().newest.term > before })
	return resign
}

func (r *replica) hear(tags ...string) {
	for _, tag := range tags {
		feed{r.Bus}.Event(link.Event{Tag: tag, Data: value.NewMap("_stamp", "2027-01-02T03:04:05.000006")})
	}
}

func (r *replica) listen(id string) *Subscription {
	s, gap := r.Resume(id)
	if gap != "" {
		r.t.Fatalf("resuming gives %s", gap)
	}
	return s
}

// expect reads as many messages as there are words, each a tag or the cause of a gap.
func (r *replica) expect(s *Subscription, want string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	var got []string
	for len(got) < len(strings.Fields(want)) {
		batch, err := s.Next(ctx)
		if err != nil {
			r.t.Fatalf("heard %q of %q, and then %v", got, want, err)
		}
		for _, m := range batch {
			tag, _, _ := strings.Cut(string(m.Packed), " ")
			got = append(got, tag+string(m.Gap))
		}
	}
	if strings.Join(got, " ") != want {
		r.t.Fatalf("heard %q, want %q", got, want)
	}
}

func TestANewLeaderGivesAGapAndNoDouble(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	first, second := newReplica(t, server).follow(), newReplica(t, server).follow()
	stream := second.listen("")
	resign := first.lead()
	second.hear("only-on-the-follower")
	second.Publish("dropped", 0)
	first.hear("a", "b")
	second.expect(stream, "failover a b")
	resign()
	second.lead()
	second.hear("b", "c")
	second.expect(stream, "failover c")
}

func TestADeposedLeaderIsNotHeard(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	current := newReplica(t, server).follow()
	stream := current.listen("")
	current.lead()
	deposed := &feeder{Relay: current.relay, sealer: sealer{secret: current.relay.secret}, last: position{term: 1}}
	deposed.add(entry{Packed: []byte("late")})
	if !deposed.write(t.Context()) {
		t.Error("an entry that Redis will never take is to be sent again")
	}
	current.hear("a")
	current.expect(stream, "failover a")
}

func TestAStreamResumesOnAReplicaThatIsBehind(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	leader, behind := newReplica(t, server).follow(), newReplica(t, server)
	stream := leader.listen("")
	leader.lead()
	leader.hear("a", "b")
	leader.expect(stream, "failover a b")
	resumed := behind.listen(stream.ID())
	if resumed.ID() != stream.ID() {
		t.Error("the stream's place went back")
	}
	leader.hear("c")
	behind.follow().expect(resumed, "c")
}

func TestEntriesThatRedisLostAreAGapOnlyWhereTheyWereMissed(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	leader, behind := newReplica(t, server).follow(), newReplica(t, server)
	stream, missing := leader.listen(""), behind.listen("")
	leader.lead()
	leader.hear("a", "lost")
	leader.expect(stream, "failover a lost")
	afterLost := stream.ID()
	testkit.Check(t, server.Client.XDel(t.Context(), leader.relay.key, stream.last.String()).Err())
	leader.hear("b")
	leader.expect(stream, "b")
	behind.follow().expect(missing, "failover a failover b")
	behind.expect(behind.listen(afterLost), "b")
}

func TestAnEntryThatWasChangedIsAGap(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	r := newReplica(t, server).follow()
	stream := r.listen("")
	testkit.Check(t, server.Client.Do(t.Context(), "XADD", r.relay.key, "1-1", entryField, "not sealed").Err())
	r.expect(stream, "failover")
}

func TestRedisHoldsNoMoreThanARing(t *testing.T) {
	t.Parallel()
	server := servertest.StartRedis(t)
	r := newReplica(t, server).follow()
	stream := r.listen("")
	start := stream.ID()
	r.lead()
	r.expect(stream, "failover")
	big := func(tag string, size int) {
		feed{r.Bus}.Event(link.Event{Tag: tag, Data: value.NewMap("padding", strings.Repeat("x", size))})
	}
	big("too-large", maxRelayed)
	r.expect(stream, "overload")
	const size = MaxLagBytes / 32
	for i := range 40 {
		big(fmt.Sprint(i), size)
		r.expect(stream, fmt.Sprint(i))
	}
	if held := server.Client.XLen(t.Context(), r.relay.key).Val(); held < 30 || held > 33 {
		t.Errorf("Redis holds %d entries of %d bytes", held, size)
	}
	if _, gap := r.Resume(start); gap != "too_old" {
		t.Errorf("resuming from the start gives %q", gap)
	}
}

func TestALeaderKeepsWhatItsOwnSubscriberHasYetToRead(t *testing.T) {
	r := newReplica(t, servertest.StartRedis(t)).follow()
	r.lead()
	own := r.Subscribe()
	defer own.Close()
	relayed := r.streamed.bounds().newest
	r.hear("the answer of a runner")
	testkit.Eventually(t, "the relay", func() bool { return r.streamed.bounds().newest != relayed })
	if batch, err := own.Next(t.Context()); err != nil || batch[0].Tag != "the answer of a runner" {
		t.Errorf("got %v, %v", batch, err)
	}
}
