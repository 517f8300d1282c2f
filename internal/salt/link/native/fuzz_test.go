package native

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/internal/salt/link/protocol"
	"github.com/saltgate/saltgate/normalize/value"
)

func FuzzEventSocket(f *testing.F) {
	frame := value.Pack(value.NewMap("head", &value.Map{}, "body", []byte("salt/auth\n\n\x81\xa1n\x01")))
	f.Add(append(frame, frame...))
	f.Add(append([]byte{0, 0, 0, byte(len(frame))}, frame...))
	f.Add([]byte("\x81\xa4body\xc6\xff\xff\xff\xffshort"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		frames := newBusReader(bytes.NewReader(stream))
		for buffer := new(bytes.Buffer); frames.nextBody(buffer) == nil; {
			body := buffer.Bytes()
			if len(body) > len(stream) {
				t.Fatalf("a stream of %d bytes gave a body of %d", len(stream), len(body))
			}
			if e, err := parseEvent(body); err == nil && (e.Data == nil || !utf8.ValidString(e.Tag)) {
				t.Errorf("listeners would get the tag %q with %v", e.Tag, e.Data)
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	for _, reply := range []any{
		accepted, value.NewMap("token", "ab", "expire", 1e18),
		value.NewMap("data", value.NewMap("jid", "1", "success", true)),
	} {
		f.Add(value.Pack(value.NewMap("head", value.NewMap("mid", 1), "body", reply)))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		frames := &tcpFraming{replies: msgpack.NewDecoder(bytes.NewReader(stream)), id: 1}
		answer, err := frames.receive()
		if err != nil {
			return
		}
		reply := value.AsMap(answer)
		if ack, err := protocol.ReadAck(reply.Map("load"), ping); err == nil && ack.JID == "" {
			t.Error("a job was accepted without a jid")
		}
		if result, err := protocol.ReadWheel(reply); err == nil && result.JID == "" {
			t.Error("a wheel call ended without a jid")
		}
		if token, ok := protocol.ReadToken(reply); ok && token.Value == "" {
			t.Error("a login has no token")
		}
	})
}
