package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/saltgate/saltgate/handlers"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/link/native"
	"github.com/saltgate/saltgate/internal/salt/link/proxy"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	defaultMasterTimeout = 30 * time.Second
	configPollInterval   = time.Second
)

// LinkSettings say how the master is reached.
type LinkSettings struct {
	MasterConfig  string        `default:"/etc/salt" placeholder:"DIR" help:"The folder of the master's configuration."`
	MasterTimeout time.Duration `placeholder:"30s" help:"How long the master may take to acknowledge a job, before its outcome is reported as unknown. Default: 30s."`

	Upstream         string `placeholder:"URL" help:"Reach the master through the salt-api at this address, and read no file of the master's."`
	UpstreamCA       string `name:"upstream-ca" placeholder:"FILE" help:"The certificates to trust for --upstream, in PEM. Default: the system's."`
	UpstreamUser     string `placeholder:"NAME" help:"The account for saltgate's own reads through --upstream."`
	UpstreamPassword string `placeholder:"TEXT" help:"That account's password. Give it as a variable or in the settings file, where other users cannot see it."`
	UpstreamEauth    string `default:"pam" placeholder:"NAME" help:"That account's eauth. Default: pam."`
}

func (g *Gateway) openLink(ctx context.Context) error {
	timeout := cmp.Or(g.settings.MasterTimeout, defaultMasterTimeout)
	var err error
	switch {
	case timeout < 0:
		err = errors.New("--master-timeout cannot be negative")
	case g.settings.Upstream != "":
		err = g.openProxy(ctx, timeout)
	default:
		err = g.openNative(timeout)
	}
	if err != nil {
		return err
	}
	g.masterSettings = func() *value.Map { return g.config.Current().Opts }
	g.bus = bus.New(g.log)
	g.tasks = append(g.tasks, func(ctx context.Context) { g.bus.Run(ctx, g.link) })
	g.checks = append(g.checks, handlers.Check{Name: "master", Run: g.checkMaster})
	g.checks = append(g.checks, handlers.Check{Name: "event_bus", Run: g.checkBus})
	return nil
}

func (g *Gateway) openNative(timeout time.Duration) error {
	dir := g.settings.MasterConfig
	m, err := config.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; run saltgate on the master's host, or give --master-config or --upstream", err)
	} else if err != nil {
		return err
	}
	g.config = config.NewSource(m)
	master, err := native.New(g.config, timeout, g.log)
	if err != nil {
		return err
	}
	g.link = master
	g.closers = append(g.closers, master.Close)
	g.tasks = append(g.tasks, func(ctx context.Context) { g.config.Follow(ctx, dir, configPollInterval, g.log) })
	return nil
}

func (g *Gateway) openProxy(ctx context.Context, timeout time.Duration) error {
	s := g.settings.LinkSettings
	if s.UpstreamUser == "" || s.UpstreamPassword == "" {
		return errors.New("--upstream needs an account for saltgate's own reads: " +
			"set --upstream-user and SALTGATE_UPSTREAM_PASSWORD")
	}
	master, err := proxy.Open(ctx, proxy.Options{
		URL: s.Upstream, CAFile: s.UpstreamCA, Timeout: timeout, Log: g.log,
		Account: link.Credentials{Eauth: s.UpstreamEauth, Username: s.UpstreamUser, Password: s.UpstreamPassword},
	})
	if err != nil {
		return err
	}
	g.link = master
	g.config = master.Config()
	g.closers = append(g.closers, master.Close)
	g.tasks = append(g.tasks, master.Follow)
	return nil
}

// checkMaster pings the master. Callers that ask at the same time share one ping.
func (g *Gateway) checkMaster(ctx context.Context) (string, error) {
	select {
	case ping := <-g.pings.DoChan("", func() (any, error) { return "", g.link.Ping(g.stopping) }):
		return "", ping.Err
	case <-ctx.Done():
		return "", errors.New("the master does not answer")
	}
}

func (g *Gateway) checkBus(context.Context) (string, error) {
	if err := g.bus.Refusal(); err != nil {
		return "", err
	}
	if !g.bus.Connected() {
		return "", errors.New("the master's event bus is not connected")
	}
	return "", nil
}

// localSettings gives the master's settings as far as they describe this host: root_dir and rest_cherrypy.
// On the proxy link they describe another host, so it gives nil.
func (g *Gateway) localSettings() *value.Map {
	if m := g.config.Current(); !m.Remote {
		return m.Opts
	}
	return nil
}
