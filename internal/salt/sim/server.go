package sim

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
)

// server is a listening socket with the connections that it accepted.
type server struct {
	stop context.CancelFunc
	done sync.WaitGroup
}

// serve handles each connection in a goroutine. Stopping closes them all.
func serve(ctx context.Context, listener net.Listener, handle func(net.Conn)) *server {
	ctx, stop := context.WithCancel(ctx)
	s := &server{stop: stop}
	s.done.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	s.done.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.done.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				handle(conn)
			})
		}
	})
	return s
}

// listen opens the request channel and both event sockets.
func (m *Master) listen() error {
	requests := m.serveZeroMQ
	if m.opts().Text("transport") == "tcp" {
		requests = m.serveTCP
	}
	m.daemon.Lock()
	defer m.daemon.Unlock()
	for _, socket := range []struct {
		open   func() (net.Listener, error)
		handle func(net.Conn)
	}{
		{func() (net.Listener, error) { return m.eventSocket(publishSocket, "tcp_master_pub_port", 4512) }, m.bus.subscribe},
		{func() (net.Listener, error) { return m.eventSocket(pullSocket, "tcp_master_pull_port", 4513) }, m.bus.pull},
		{m.requestSocket, requests},
	} {
		listener, err := socket.open()
		if err != nil {
			return err
		}
		m.servers = append(m.servers, serve(m.life, listener, socket.handle))
	}
	return nil
}

func (m *Master) requestSocket() (net.Listener, error) {
	port := int(m.number("ret_port", 4506))
	if reserved := m.reserved; reserved != nil {
		m.reserved = nil
		if reserved.Addr().String() == loopback(port) {
			return reserved, nil
		}
		_ = reserved.Close()
	}
	return new(net.ListenConfig).Listen(m.life, "tcp", loopback(port))
}

func (m *Master) eventSocket(name, portSetting string, port float64) (net.Listener, error) {
	if m.opts().Text("ipc_mode") == "tcp" {
		return new(net.ListenConfig).Listen(m.life, "tcp", loopback(int(m.number(portSetting, port))))
	}
	path := m.path("sock_dir", name)
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("the path %s is too long for a socket: choose a shorter root_dir", path)
	}
	_ = os.Remove(path)
	return new(net.ListenConfig).Listen(m.life, "unix", path)
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
