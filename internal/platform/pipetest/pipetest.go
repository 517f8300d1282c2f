// Package pipetest gives tests a network in memory. The clock of testing/synctest stands still while a goroutine waits
// on a real socket, so a test of timeouts needs these connections. It depends on the standard library alone.
package pipetest

import (
	"context"
	"net"
)

// Listener is a net.Listener whose connections are made by net.Pipe.
type Listener struct {
	incoming chan net.Conn
}

// Listen makes a Listener. Call it inside the synctest bubble that uses it.
func Listen() *Listener {
	return &Listener{incoming: make(chan net.Conn)}
}

// Accept waits for the next call of Dial.
func (l *Listener) Accept() (net.Conn, error) {
	conn, open := <-l.incoming
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

// Close makes Accept fail. Neither Close nor Dial may be called after it.
func (l *Listener) Close() error {
	close(l.incoming)
	return nil
}

// Addr gives an empty address.
func (*Listener) Addr() net.Addr { return &net.UnixAddr{} }

// Dial returns the client's end of a new connection, once the server has accepted it.
func (l *Listener) Dial() net.Conn {
	client, server := net.Pipe()
	l.incoming <- server
	return client
}

// DialContext is Dial for an http.Transport. It ignores the address.
func (l *Listener) DialContext(context.Context, string, string) (net.Conn, error) {
	return l.Dial(), nil
}
