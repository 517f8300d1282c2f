package gateway

import (
	"context"

	"github.com/saltgate/saltgate/normalize/value"
)

type linkParts struct{}

func (g *Gateway) openLink(ctx context.Context) error {
	return nil
}

// LinkSettings say how the master is reached.
type LinkSettings struct {
	MasterConfig string `default:"/etc/salt" placeholder:"DIR" help:"The folder of the master's configuration."`
}

// localSettings gives the master's settings as far as they describe this host: root_dir and rest_cherrypy.
// On the proxy link they describe another host, so it gives nil.
func (g *Gateway) localSettings() *value.Map { return g.masterSettings() }
