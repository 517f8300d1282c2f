package config

import (
	"cmp"
	"crypto/tls"
	"net"
	"os"
	"strconv"

	"github.com/saltgate/saltgate/normalize/value"
)

// Endpoint is where and how to serve HTTP.
type Endpoint struct {
	// Addr is a host and a port.
	Addr string
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

const (
	restCherrypy = "rest_cherrypy"
	loopbackAddr = "127.0.0.1:8000"
)

// Endpoint gives salt-api's address and TLS, as rest_cherrypy sets them. Without that section, and for
// a master on another host, whose address and files are not ours, it is plain HTTP on loopback.
func (m *Master) Endpoint() (Endpoint, error) {
	section := m.RestCherrypy
	if section.Len() == 0 || m.Remote {
		return Endpoint{Addr: loopbackAddr}, nil
	}
	port, ok := portNumber(section.Get("port"))
	if !ok {
		return Endpoint{}, m.Errorf(restCherrypy, "needs a port, from 0 to 65535")
	}
	host := section.Text("host")
	if host == "" && section.Has("host") {
		return Endpoint{}, m.Errorf(restCherrypy, "has a host that is neither a name nor an address")
	}
	endpoint := Endpoint{Addr: net.JoinHostPort(cmp.Or(host, "0.0.0.0"), strconv.Itoa(port))}
	if value.Truthy(section.Get("disable_ssl")) {
		return endpoint, nil
	}
	if section.Text("ssl_crt") == "" || section.Text("ssl_key") == "" {
		return Endpoint{}, m.Errorf(restCherrypy, "needs ssl_crt and ssl_key, or disable_ssl: True")
	}
	var err error
	if endpoint.TLS, err = ServerTLS(section.Text("ssl_crt"), section.Text("ssl_key"), section.Text("ssl_chain")); err != nil {
		return Endpoint{}, m.Errorf(restCherrypy, "has no usable certificate: %v", err)
	}
	return endpoint, nil
}

// ServerTLS reads a certificate, its key and, if named, the certificates of its chain, all as PEM files.
func ServerTLS(certFile, keyFile, chainFile string) (*tls.Config, error) {
	var pem [3][]byte
	for i, path := range []string{certFile, chainFile, keyFile} {
		if path == "" {
			continue
		}
		var err error
		if pem[i], err = os.ReadFile(path); err != nil { //nolint:gosec // The operator names these files.
			return nil, err
		}
	}
	certificate, err := tls.X509KeyPair(append(append(pem[0], '\n'), pem[1]...), pem[2])
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
