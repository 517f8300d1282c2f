package native

import (
	"bufio"
	"errors"
	"net"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/normalize/value"
)

// framing carries one request and then its reply over a connection.
type framing interface {
	// send fails only if the master cannot have the whole request.
	send(envelope *value.Map) error
	receive() (any, error)
}

var errFraming = errors.New("the reply is not framed as Salt frames it")

func openFraming(transport string, c net.Conn) (framing, error) {
	if transport == "tcp" {
		return &tcpFraming{conn: c, replies: msgpack.NewDecoder(bufio.NewReader(c))}, nil
	}
	// zmq4's bare connection, unlike its sockets, keeps to our deadlines and never reconnects or queues.
	buffered := &bufferedConn{Conn: c, in: bufio.NewReader(c), out: bufio.NewWriter(c)}
	zmtp, err := zmq4.Open(buffered, null.Security(), zmq4.Req, nil, false, nil)
	return zeromqFraming{zmtp, buffered.out}, err
}

type zeromqFraming struct {
	zmtp *zmq4.Conn
	out  *bufio.Writer
}

// send puts an empty frame first, as a REQ socket does.
func (f zeromqFraming) send(envelope *value.Map) error {
	if err := f.zmtp.SendMsg(zmq4.NewMsgFrom(nil, value.Pack(envelope))); err != nil {
		return err
	}
	return f.out.Flush()
}

// receive passes over the master's heartbeats, which zmq4 has already answered.
func (f zeromqFraming) receive() (any, error) {
	msg, err := f.zmtp.RecvMsg()
	for err == nil && msg.Type == zmq4.CmdMsg {
		msg, err = f.zmtp.RecvMsg()
	}
	if err != nil {
		return nil, err
	}
	if len(msg.Frames) != 2 {
		return nil, errFraming
	}
	return value.Unpack(msg.Frames[1])
}

// bufferedConn makes one system call of the several that zmq4 spends on a message.
type bufferedConn struct {
	net.Conn
	in  *bufio.Reader
	out *bufio.Writer
}

func (c *bufferedConn) Write(p []byte) (int, error) { return c.out.Write(p) }

// Read first sends what is written, which the peer's greeting waits for.
func (c *bufferedConn) Read(p []byte) (int, error) {
	if err := c.out.Flush(); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

type tcpFraming struct {
	conn    net.Conn
	replies *msgpack.Decoder
	id      int64
}

func (f *tcpFraming) send(envelope *value.Map) error {
	f.id++
	_, err := f.conn.Write(value.Pack(value.NewMap("head", value.NewMap("mid", f.id), "body", envelope)))
	return err
}

func (f *tcpFraming) receive() (any, error) {
	v, err := value.UnpackNext(f.replies)
	if err != nil {
		return nil, err
	}
	frame, _ := v.(*value.Map)
	if frame.Map("head").Get("mid") != f.id {
		return nil, errFraming
	}
	return frame.Get("body"), nil
}
