package native

import (
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// transcript is a listener that says what it hears.
type transcript chan string

func (c transcript) Connected()         { c <- "connected" }
func (c transcript) Event(e link.Event) { c <- e.Tag + " " + value.Repr(e.Data) }
func (c transcript) Disconnected(error) { c <- "disconnected" }

func TestListenSkipsABadEventAndReconnects(t *testing.T) {
	bus, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer bus.Close()
	_, port, _ := net.SplitHostPort(bus.Addr().String())
	master, err := newLink(fmt.Sprintf("{ipc_mode: tcp, tcp_master_pub_port: %s}", port), time.Minute)
	check(t, err)
	heard := make(transcript, 100)
	var listening sync.WaitGroup
	listening.Go(func() { master.Listen(t.Context(), heard) })
	t.Cleanup(listening.Wait)

	for range 2 {
		socket, err := bus.Accept()
		check(t, err)
		for _, body := range []string{"no data", "cut\n\n\x81", "list\n\n\x90", "good\n\n\x81\xa1n\x01"} {
			_, err = socket.Write(value.Pack(value.NewMap("head", &value.Map{}, "body", []byte(body))))
			check(t, err)
		}
		check(t, socket.Close())
		for _, want := range []string{"connected", "good {'n': 1}", "disconnected"} {
			if got := <-heard; got != want {
				t.Fatalf("heard %q, want %q", got, want)
			}
		}
	}
}
