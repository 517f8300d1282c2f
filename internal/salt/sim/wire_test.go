package sim

import (
	"iter"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/saltgate/saltgate/normalize/value"
)

const patience = time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !value.Equal(got, want) {
		t.Errorf("%s:\n got %s\nwant %s", what, value.Repr(got), value.Repr(want))
	}
}

// start gives a master with files written below its folder.
func start(t *testing.T, opts Options, files map[string]string) *Master {
	t.Helper()
	opts.Dir = t.TempDir()
	if opts.Minions == nil {
		opts.Minions = LabFleet(3)
	}
	for path, content := range files {
		check(t, writeFile(filepath.Join(opts.Dir, path), []byte(content)))
	}
	m, err := Start(t.Context(), opts)
	check(t, err)
	t.Cleanup(m.Close)
	return m
}

func dial(t *testing.T, m *Master) zmq4.Socket {
	t.Helper()
	socket := zmq4.NewReq(t.Context(), zmq4.WithDialerMaxRetries(0))
	t.Cleanup(func() { _ = socket.Close() })
	check(t, socket.Dial("tcp://"+loopback(m.conf.Load().RetPort)))
	return socket
}

func send(t *testing.T, socket zmq4.Socket, load *value.Map) {
	t.Helper()
	check(t, socket.Send(zmq4.NewMsg(value.Pack(value.NewMap("enc", "clear", "load", load, "version", 3)))))
}

// request sends one load over ZeroMQ. A reply that is no map is given under "bare".
func request(t *testing.T, m *Master, load *value.Map) *value.Map {
	t.Helper()
	socket := dial(t, m)
	send(t, socket, load)
	message, err := socket.Recv()
	check(t, err)
	reply, err := value.Unpack(message.Bytes())
	check(t, err)
	if answer, ok := reply.(*value.Map); ok {
		return answer
	}
	return value.NewMap("bare", reply)
}

func login(t *testing.T, m *Master, name string) string {
	t.Helper()
	return request(t, m, value.NewMap("cmd", "mk_token", "eauth", "file", "username", name, "password", name)).Text("token")
}

func rootKey(t *testing.T, m *Master) string {
	t.Helper()
	key, err := os.ReadFile(m.path("cachedir", ".root_key"))
	check(t, err)
	return string(key)
}

func publishLoad(token, tgt, fun string, arg ...any) *value.Map {
	return value.NewMap("cmd", "publish", "tgt", tgt, "tgt_type", "glob", "fun", fun, "arg", append([]any{}, arg...),
		"ret", "", "user", "root", "kwargs", value.NewMap("token", token))
}

type event struct {
	tag  string
	data *value.Map
}

// listen subscribes to the bus, and gives a function that waits for the next event.
func listen(t *testing.T, m *Master) func() event {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", m.path("sock_dir", publishSocket))
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.SetReadDeadline(time.Now().Add(patience)))
	for subscribers := 0; subscribers == 0; {
		time.Sleep(time.Millisecond)
		m.bus.mu.Lock()
		subscribers = len(m.bus.subscribers)
		m.bus.mu.Unlock()
	}
	next, stop := iter.Pull(frames(conn))
	t.Cleanup(stop)
	return func() event {
		t.Helper()
		frame, ok := next()
		if !ok {
			t.Fatal("no more events")
		}
		body, isText := frame.Get("body").(string)
		if !isText {
			body = string(frame.Get("body").([]byte))
		}
		tag, packed, _ := strings.Cut(body, "\n\n")
		data, err := value.Unpack([]byte(packed))
		check(t, err)
		return event{tag, data.(*value.Map)}
	}
}
