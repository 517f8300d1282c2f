package cluster

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
)

const (
	// leaderTimeout is how long a call waits for there to be a leader. A failover takes less.
	leaderTimeout = takeAfter + 4*time.Second
	// resendAfter is when a request that a replica has received and not answered is sent again.
	resendAfter = time.Second
	// A request starts with the id of the calling replica and the id of the call. Its response starts with the latter.
	replicaIDLength = 16
	callIDLength    = 16
)

var errNoLeader = api.Unavailable.Errorf("no replica of saltgate is leading just now; try again shortly")

// RPC carries requests from any replica to the leader, and its responses back, over Redis's publish and subscribe.
// A request may arrive more than once, and at more than one leader.
type RPC struct {
	cluster *Cluster
	name    string
	// pending maps the id of each open call to the channel on which it awaits its response.
	pending sync.Map
}

// RPC gives the RPC channel of this name. Call works only while Run is running.
func (c *Cluster) RPC(name string) *RPC { return &RPC{cluster: c, name: name} }

// Run receives the responses to this replica's calls until ctx ends.
func (r *RPC) Run(ctx context.Context) {
	r.cluster.Subscribe(ctx, r.name+":"+r.cluster.id, func(message []byte) {
		if len(message) < callIDLength {
			return
		}
		callID, response := string(message[:callIDLength]), message[callIDLength:]
		if responses, ok := r.pending.Load(callID); ok {
			select {
			case responses.(chan []byte) <- response:
			default:
			}
		}
	})
}

// Call sends a request and gives the leader's response. It waits out a change of leader, and on top of that
// allows the leader handlingTime to respond.
func (r *RPC) Call(ctx context.Context, request []byte, handlingTime time.Duration) ([]byte, error) {
	callID := rand.Text()[:callIDLength]
	responses := make(chan []byte, 1)
	r.pending.Store(callID, responses)
	defer r.pending.Delete(callID)

	message := append([]byte(r.cluster.id+callID), request...)
	deadline := time.Now().Add(leaderTimeout + handlingTime)
	for time.Now().Before(deadline) {
		receivers, err := r.cluster.client.Publish(ctx, r.cluster.channel(r.name), message).Result()
		if err != nil {
			return nil, err
		}
		pause := resendAfter
		if receivers == 0 {
			pause = pollEvery / 2
		}
		select {
		case response := <-responses:
			if len(response) > 0 {
				return response, nil
			}
			Sleep(ctx, pollEvery/2)
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errNoLeader
}

// Serve handles requests concurrently, until ctx ends and the last of them is done.
// An empty response makes the caller send its request again.
func (r *RPC) Serve(ctx context.Context, handle func(request []byte) []byte) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	var inFlight sync.Map
	r.cluster.Subscribe(ctx, r.name, func(message []byte) {
		const headerLength = replicaIDLength + callIDLength
		if len(message) < headerLength {
			return
		}
		caller, callID := string(message[:replicaIDLength]), string(message[replicaIDLength:headerLength])
		if _, duplicate := inFlight.LoadOrStore(callID, nil); duplicate {
			return
		}
		handlers.Go(func() {
			response := append([]byte(callID), handle(message[headerLength:])...)
			inFlight.Delete(callID)
			// If this fails, the caller sends the request again.
			_ = r.cluster.Publish(context.WithoutCancel(ctx), r.name+":"+caller, response)
		})
	})
}
