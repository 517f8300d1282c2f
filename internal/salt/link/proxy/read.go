package proxy

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// streamLead is how long the stream has to bring a result that salt-api has already answered with.
const streamLead = 250 * time.Millisecond

// resultTag finds the tag of the answer's event. YAML indents all that the event's data holds further.
var resultTag = regexp.MustCompile(`(?m)^[- ] tag: (salt/run/(\w+)/ret)$`)

// read runs one of saltgate's own runners to its end, and sees that the listener hears the result.
//
// A result that JSON cannot hold ends salt-api's stream and is lost with it. Were the stream its only way,
// one job that returned bytes could never be read from the job cache. So salt-api also answers with it,
// in YAML, which holds anything. The stream's copy is preferred, as only that keeps the order of keys.
func (l *Link) read(ctx context.Context, low *value.Map) (jid string, err error) {
	results, stop := l.relay.watch()
	defer stop()
	answer, err := l.runToEnd(ctx, low)
	if err != nil {
		return "", err
	}
	found := resultTag.FindSubmatch(answer)
	if found == nil {
		return "", api.MasterError.Errorf("salt-api's answer to %s holds no result", low.Text("fun"))
	}
	tag := string(found[1])
	jid = string(found[2])
	if results.await(tag) {
		return jid, nil
	}
	result, err := resultIn(answer, low)
	if err != nil {
		return "", err
	}
	l.relay.Event(link.Event{Tag: tag, Data: result})
	return jid, nil
}

// runToEnd gives salt-api's answer to one of saltgate's own runners, in YAML. They only read, so a resend is harmless.
func (l *Link) runToEnd(ctx context.Context, low *value.Map) (answer []byte, err error) {
	timeout := l.options.Timeout * protocol.WheelPatience
	low.Set("full_return", true)
	low.Set("timeout", timeout.Seconds())
	err = l.withSession(ctx, "runner", link.Self(), low, func(session string) (err error) {
		r := request{path: "/", session: session, body: []any{low}, timeout: timeout, yaml: true}
		answer, err = l.exchange(ctx, ctx, r)
		return err
	})
	return answer, err
}

// resultIn gives the data of the runner's last event, from an answer of runToEnd.
func resultIn(answer []byte, low *value.Map) (*value.Map, error) {
	document, err := saltyaml.Parse(answer)
	if err != nil {
		return nil, api.MasterError.Errorf("salt-api's answer to %s cannot be read: %w", low.Text("fun"), err)
	}
	return value.AsMap(first(value.AsMap(document).Get("return"))).Map("data"), nil
}

// relay stands before the listener, so that read can see what it hears and add to it.
type relay struct {
	mu       sync.Mutex
	listener link.Listener
	watchers map[results]bool
}

// results gives the tags of runners' results as they are heard. Once it is full, further ones are left out.
type results chan string

func (c results) await(tag string) bool {
	late := time.After(streamLead)
	for {
		select {
		case heard := <-c:
			if heard == tag {
				return true
			}
		case <-late:
			return false
		}
	}
}

func (r *relay) watch() (heard results, stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.watchers == nil {
		r.watchers = map[results]bool{}
	}
	heard = make(results, 1024)
	r.watchers[heard] = true
	return heard, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.watchers, heard)
	}
}

func (r *relay) attach(listener link.Listener) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listener = listener
}

func (r *relay) tell(news func(link.Listener)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listener != nil {
		news(r.listener)
	}
}

func (r *relay) Connected() { r.tell(link.Listener.Connected) }

func (r *relay) Drained(at time.Time) {
	r.tell(func(l link.Listener) { link.TellDrained(l, at) })
}

func (r *relay) Disconnected(cause error) {
	r.tell(func(l link.Listener) { l.Disconnected(cause) })
}

func (r *relay) Event(e link.Event) {
	r.tell(func(l link.Listener) {
		l.Event(e)
		if !strings.HasPrefix(e.Tag, "salt/run/") || !strings.HasSuffix(e.Tag, "/ret") {
			return
		}
		for watcher := range r.watchers {
			select {
			case watcher <- e.Tag:
			default:
			}
		}
	})
}
