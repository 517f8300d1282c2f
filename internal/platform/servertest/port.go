package servertest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

var portsGiven sync.Map

// FreePort returns an unused loopback port, never the same one twice. It picks
// below the range that the kernel gives to outgoing connections, so that the
// port is still free when a daemon binds it seconds later or after a restart.
func FreePort() int {
	for {
		port := 20000 + rand.IntN(12000)
		if _, given := portsGiven.LoadOrStore(port, true); given {
			continue
		}
		if listener, err := net.Listen("tcp", Loopback(port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
}

// Loopback gives the address of a port on 127.0.0.1.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Accepts reports whether something listens at a TCP address.
func Accepts(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}
