package gateway

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/saltgate/saltgate/normalize/value"
)

// ListenSettings say where and how to listen. Each one overrides rest_cherrypy's.
type ListenSettings struct {
	Listen  string `placeholder:"ADDR" help:"The address to listen on, as HOST:PORT. Default: rest_cherrypy's host and port, or 127.0.0.1:8000."`
	TLSCert string `placeholder:"FILE" help:"The certificate, in PEM. Default: rest_cherrypy's ssl_crt."`
	TLSKey  string `placeholder:"FILE" help:"The certificate's key, in PEM. Default: rest_cherrypy's ssl_key."`
	NoTLS   bool   `name:"no-tls" help:"Serve plain HTTP, also beyond loopback, as behind a proxy that ends TLS. Default: rest_cherrypy's disable_ssl."`
}

// endpoint is an address to listen on, with its certificate or none.
type endpoint struct {
	address string
	tls     *tls.Config
}

// resolve fills in the settings from rest_cherrypy, which is nil when the master has no such section.
// Passwords cross the network in the clear only where the operator has said so.
func (s ListenSettings) resolve(cherrypy *value.Map) (endpoint, error) {
	e := endpoint{address: cmp.Or(s.Listen, cherrypyAddress(cherrypy))}
	address, err := net.ResolveTCPAddr("tcp", e.address)
	if err != nil {
		return e, fmt.Errorf("the address to listen on (--listen, or rest_cherrypy's host and port): %w", err)
	}
	switch flagged := s.TLSCert != "" || s.TLSKey != ""; {
	case flagged && s.NoTLS:
		err = errors.New("--no-tls contradicts --tls-cert and --tls-key")
	case flagged:
		e.tls, err = loadTLS(pemFile{"--tls-cert", s.TLSCert}, pemFile{"--tls-key", s.TLSKey})
	case s.NoTLS || value.Truthy(cherrypy.Get("disable_ssl")):
	case cherrypy.Has("ssl_crt") || cherrypy.Has("ssl_key"):
		e.tls, err = loadTLS(cherrypyFile(cherrypy, "ssl_crt"), cherrypyFile(cherrypy, "ssl_key"), cherrypyFile(cherrypy, "ssl_chain"))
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

// pemFile is a path, with the setting that named it.
type pemFile struct{ setting, path string }

func cherrypyFile(cherrypy *value.Map, key string) pemFile {
	return pemFile{"rest_cherrypy's " + key, cherrypy.Text(key)}
}

func (f pemFile) read() ([]byte, error) {
	if f.path == "" {
		return nil, fmt.Errorf("%s is not set, and TLS needs it", f.setting)
	}
	content, err := os.ReadFile(f.path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.setting, err)
	}
	return append(bytes.TrimPrefix(content, []byte("\ufeff")), '\n'), nil
}

func loadTLS(cert, key pemFile, chains ...pemFile) (*tls.Config, error) {
	certPEM, certErr := cert.read()
	keyPEM, keyErr := key.read()
	if err := errors.Join(certErr, keyErr); err != nil {
		return nil, err
	}
	for _, chain := range chains {
		if chain.path == "" {
			continue
		}
		chainPEM, err := chain.read()
		if err != nil {
			return nil, err
		}
		certPEM = append(certPEM, chainPEM...)
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", cert.setting, key.setting, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}
