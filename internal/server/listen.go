package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/saltgate/saltgate/internal/platform/certs"
	"github.com/saltgate/saltgate/normalize/value"
)

// ListenSettings say where and how to listen. Each one overrides rest_cherrypy's.
type ListenSettings struct {
	Listen  string `placeholder:"ADDR" help:"The address to listen on, as HOST:PORT. Default: rest_cherrypy's host and port, or 127.0.0.1:8000."`
	TLSCert string `placeholder:"FILE" help:"The certificate and its chain, in PEM. A renewed one is taken up without a restart. Default: rest_cherrypy's ssl_crt."`
	TLSKey  string `placeholder:"FILE" help:"The certificate's key, in PEM. Default: rest_cherrypy's ssl_key."`
	NoTLS   bool   `name:"no-tls" help:"Serve plain HTTP, also beyond loopback, as behind a proxy that ends TLS. Default: rest_cherrypy's disable_ssl."`
}

// endpoint is an address to listen on, with its certificate or none.
type endpoint struct {
	address string
	tls     *certs.Keeper
}

// resolve fills in the settings from rest_cherrypy, which is nil when the master has no such section.
// Passwords cross the network in the clear only where the operator has said so.
func (s ListenSettings) resolve(cherrypy *value.Map) (endpoint, error) {
	e := endpoint{address: cmp.Or(s.Listen, cherrypyAddress(cherrypy))}
	address, err := net.ResolveTCPAddr("tcp", e.address)
	if err != nil {
		return e, fmt.Errorf("the address to listen on (--listen, or rest_cherrypy's host and port): %w", err)
	}
	flagged := s.TLSCert != "" || s.TLSKey != ""
	switch {
	case flagged && s.NoTLS:
		err = errors.New("--no-tls contradicts --tls-cert and --tls-key")
	case flagged:
		e.tls, err = certs.Load(certs.Files{
			Cert: certs.File{Setting: "--tls-cert", Path: s.TLSCert},
			Key:  certs.File{Setting: "--tls-key", Path: s.TLSKey},
		})
	case s.NoTLS || value.Truthy(cherrypy.Get("disable_ssl")):
	case cherrypy.Has("ssl_crt") || cherrypy.Has("ssl_key"):
		e.tls, err = certs.Load(certs.Files{
			Cert:  cherrypyFile(cherrypy, "ssl_crt"),
			Key:   cherrypyFile(cherrypy, "ssl_key"),
			Chain: cherrypyFile(cherrypy, "ssl_chain"),
		})
	case !address.IP.IsLoopback():
		err = fmt.Errorf("%s is not loopback, and there is no certificate: set rest_cherrypy's ssl_crt and ssl_key "+
			"(or --tls-cert and --tls-key), or allow plain HTTP with disable_ssl (or --no-tls)", e.address)
	}
	return e, err
}

func cherrypyAddress(cherrypy *value.Map) string {
	host, port := "127.0.0.1", "8000"
	// salt-api starts only with a port, and with a certificate or disable_ssl. It then listens on every address.
	if cherrypy.Has("port") && (cherrypy.Has("ssl_crt") || value.Truthy(cherrypy.Get("disable_ssl"))) {
		host = "0.0.0.0"
	}
	if set := cherrypy.Get("port"); set != nil {
		port = value.Str(set)
	}
	return net.JoinHostPort(cmp.Or(cherrypy.Text("host"), host), port)
}

func cherrypyFile(cherrypy *value.Map, key string) certs.File {
	return certs.File{Setting: "rest_cherrypy's " + key, Path: cherrypy.Text(key)}
}

// networks reads a setting that lists addresses and networks.
func networks(setting string, texts []string) (list []netip.Prefix, err error) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if address, err := netip.ParseAddr(text); err == nil {
			list = append(list, netip.PrefixFrom(address, address.BitLen()))
			continue
		}
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is neither an address nor a network", setting, text)
		}
		list = append(list, network)
	}
	return list, nil
}
