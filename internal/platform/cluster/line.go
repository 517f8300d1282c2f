package cluster

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

const (
	// leaderPatience is how long a question waits for a leader. A takeover takes less.
	leaderPatience = takeAfter + 4*time.Second
	// repeatAfter is when a question that a replica has received and not answered is sent again.
	repeatAfter = time.Second
	// A question starts with the asker's id and one of its own, and its answer with the latter.
	askerLength, ticketLength = 16, 16
)

var errNoLeader = api.Unavailable.Errorf("no replica of saltgate is leading just now; try again shortly")

// Line carries questions from any replica to the one that answers them, and the answers back.
// A question may arrive more than once, and at more than one leader.
type Line struct {
	cluster *Cluster
	name    string
	// waiting has a channel for each ticket.
	waiting sync.Map
}

// Line gives the line of this name, which needs Run.
func (c *Cluster) Line(name string) *Line { return &Line{cluster: c, name: name} }

// Run hears the answers to this replica's questions until ctx ends.
func (l *Line) Run(ctx context.Context) {
	l.cluster.Subscribe(ctx, l.name+":"+l.cluster.id, func(message []byte) {
		if len(message) < ticketLength {
			return
		}
		if waiter, ok := l.waiting.Load(string(message[:ticketLength])); ok {
			select {
			case waiter.(chan []byte) <- message[ticketLength:]: //nolint:forcetypeassert // The map holds nothing else.
			default:
			}
		}
	})
}

// Ask gives the leader's answer, for which the leader may need the given time. It waits out a change of leader.
func (l *Line) Ask(ctx context.Context, question []byte, takes time.Duration) ([]byte, error) {
	ticket, answers := rand.Text()[:ticketLength], make(chan []byte, 1)
	l.waiting.Store(ticket, answers)
	defer l.waiting.Delete(ticket)
	message := append([]byte(l.cluster.id+ticket), question...)
	for began := time.Now(); time.Since(began) < leaderPatience+takes; {
		heardBy, err := l.cluster.client.Publish(ctx, l.cluster.channel(l.name), message).Result()
		if err != nil {
			return nil, err
		}
		pause := repeatAfter
		if heardBy == 0 {
			pause = lookEvery / 2
		}
		select {
		case answer := <-answers:
			if len(answer) > 0 {
				return answer, nil
			}
			Sleep(ctx, lookEvery/2)
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errNoLeader
}

// Answer answers questions side by side, until ctx ends and the last is done. An empty answer has the question asked again.
func (l *Line) Answer(ctx context.Context, answer func(question []byte) []byte) {
	var working sync.WaitGroup
	defer working.Wait()
	var open sync.Map
	l.cluster.Subscribe(ctx, l.name, func(message []byte) {
		if len(message) < askerLength+ticketLength {
			return
		}
		asker, ticket := string(message[:askerLength]), string(message[askerLength:][:ticketLength])
		if _, repeated := open.LoadOrStore(ticket, nil); repeated {
			return
		}
		working.Go(func() {
			reply := append([]byte(ticket), answer(message[askerLength+ticketLength:])...)
			open.Delete(ticket)
			_ = l.cluster.Publish(context.WithoutCancel(ctx), l.name+":"+asker, reply) // If this fails, the question comes again.
		})
	})
}
