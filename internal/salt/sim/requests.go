package sim

import (
	"bufio"
	"context"
	"iter"
	"net"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// missingField is the master's whole answer to a load that lacks a field.
const missingField = "Some exception handling minion payload"

// serveZeroMQ answers one peer of a ROUTER socket. The frames before the last are the peer's
// envelope, and go back with the reply.
func (m *Master) serveZeroMQ(conn net.Conn) {
	peer, err := zmq4.Open(conn, null.Security(), zmq4.Router, nil, true, nil)
	if err != nil {
		return
	}
	var sending sync.Mutex
	connected, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	go m.sendHeartbeats(connected, peer, &sending)
	for {
		message, err := peer.RecvMsg()
		if err != nil {
			return
		}
		if message.Type == zmq4.CmdMsg {
			continue
		}
		last := len(message.Frames) - 1
		request, _ := value.Unpack(message.Frames[last])
		if reply, ok := m.answer(request); ok {
			message.Frames[last] = value.Pack(reply)
			sending.Lock()
			err = peer.SendMsg(zmq4.NewMsgFrom(message.Frames...))
			sending.Unlock()
			if err != nil {
				return
			}
		}
	}
}

// sendHeartbeats sends a ZMTP PING at each zmq_heartbeat_ivl, also while the peer waits for a reply.
func (m *Master) sendHeartbeats(ctx context.Context, peer *zmq4.Conn, sending *sync.Mutex) {
	heartbeats := time.Tick(time.Duration(m.number("zmq_heartbeat_ivl", 10000)) * time.Millisecond)
	noTimeToLive := []byte{0, 0}
	for {
		select {
		case <-ctx.Done():
			return
		case <-heartbeats:
			sending.Lock()
			_ = peer.SendCmd(zmq4.CmdPing, noTimeToLive) // The reader sees the same failure.
			sending.Unlock()
		}
	}
}

// serveTCP answers one peer under "transport: tcp".
func (m *Master) serveTCP(conn net.Conn) {
	for frame := range frames(conn) {
		if reply, ok := m.answer(frame.Get("body")); ok {
			if _, err := conn.Write(value.Pack(value.NewMap("head", frame.Get("head"), "body", reply))); err != nil {
				return
			}
		}
	}
}

// frames yields the msgpack maps of a stream until it ends.
func frames(conn net.Conn) iter.Seq[*value.Map] {
	return func(yield func(*value.Map) bool) {
		decoder := msgpack.NewDecoder(bufio.NewReader(conn))
		for {
			v, err := value.UnpackNext(decoder)
			frame, _ := v.(*value.Map)
			if err != nil || !yield(frame) {
				return
			}
		}
	}
}

// answer handles one request, and reports whether the reply is to be sent.
func (m *Master) answer(request any) (reply any, send bool) {
	envelope, _ := request.(*value.Map)
	load := envelope.Map("load")
	version, _ := value.Number(envelope.Get("version"))
	if load == nil || version < m.number("minimum_auth_version", release.ProtocolVersion) {
		return "bad load", true
	}
	m.whileUp(func() {
		reply = m.command(load)
		send = !m.swallows(load.Text("fun"))
	})
	return reply, send
}

func (m *Master) command(load *value.Map) any {
	switch load.Text("cmd") {
	case "ping":
		return load
	case "mk_token":
		return m.makeToken(load)
	case "get_token":
		return m.token(load.Text("token")).Clone()
	case "publish":
		return m.publishRequest(load)
	case "runner":
		return m.runnerRequest(load)
	case "wheel":
		return m.wheelRequest(load)
	}
	return value.NewMap()
}

func hasFields(load *value.Map, names ...string) bool {
	for _, name := range names {
		if !load.Has(name) {
			return false
		}
	}
	return true
}

func refusal(name, message string) *value.Map {
	return value.NewMap("error", value.NewMap("name", name, "message", message))
}
