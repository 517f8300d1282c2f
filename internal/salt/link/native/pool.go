package native

import (
	"errors"
	"net"
	"sync"
	"syscall"
)

// connection is a socket to the master, with the framing that it needs, if any.
type connection struct {
	net.Conn
	framing
}

// pool keeps idle connections. The zero pool is empty.
type pool struct {
	mu   sync.Mutex
	idle []*connection
}

// get gives an idle connection that the master has not closed, or nil.
func (p *pool) get() *connection {
	for {
		c := p.pop()
		if c == nil || isQuiet(c.Conn) {
			return c
		}
		c.Close()
	}
}

func (p *pool) pop() *connection {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

func (p *pool) put(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

func (p *pool) drain() {
	for c := p.pop(); c != nil; c = p.pop() {
		c.Close()
	}
}

// isQuiet asks the kernel whether a socket is open with nothing to read. A write to one that a stopped
// master has closed would succeed, and leave the outcome of a request in doubt for no reason.
func isQuiet(c net.Conn) bool {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return false
	}
	var peeked error
	err = raw.Control(func(fd uintptr) { peeked = peek(fd) })
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}
