package lab

import (
	"context"
	"errors"
	"fmt"

	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/salt/salttest"
)

const tornadoConfig = `rest_cherrypy: False
rest_tornado: {address: 127.0.0.1, port: %d, disable_ssl: True, websockets: True}
api_pidfile: /var/run/salt-api-tornado.pid
`

// StartTornado starts a second salt-api, with rest_tornado, which ends with the master.
// It gives its address, and the id of the process that leads its group.
func (m *Master) StartTornado(ctx context.Context) (url string, pid int, err error) {
	s, ok := m.daemons.(*salt)
	if !ok {
		return "", 0, salttest.ErrNeedsSalt
	}
	port := FreePort()
	if err := errors.Join(
		m.WriteFile("tornado/master", servertest.ReadText(m.Path("master/master"))),
		m.WriteFile("tornado/master.d/lab.conf", servertest.ReadText(m.Path("master/master.d/lab.conf"))),
		m.WriteFile("tornado/master.d/tornado.conf", fmt.Sprintf(tornadoConfig, port)),
	); err != nil {
		return "", 0, err
	}
	if err := s.launch("tornado", "salt-api", m.Path("tornado")); err != nil {
		return "", 0, err
	}
	p := s.process("tornado")
	listening := func() bool { return servertest.Accepts(servertest.Loopback(port)) }
	return "http://" + servertest.Loopback(port), p.PID(), p.Await(ctx, "rest_tornado", listening)
}
