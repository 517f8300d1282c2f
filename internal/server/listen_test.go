package server

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

func writeCertificate(t *testing.T) (dir string) {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	for name, content := range map[string][]byte{
		"crt": cert, "key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"windows": []byte("\ufeff" + strings.TrimSpace(strings.ReplaceAll(string(cert), "\n", "\r\n"))),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWhereToListen(t *testing.T) {
	t.Chdir(writeCertificate(t))
	for _, c := range []struct {
		flags            ListenSettings
		cherrypy         string
		address, failure string
		certificates     int
	}{
		{address: "127.0.0.1:8000"},
		{cherrypy: "{port: 9000}", address: "127.0.0.1:9000"},
		{cherrypy: "{port: 9000, disable_ssl: True}", address: "0.0.0.0:9000"},
		{cherrypy: "{port: '9000', host: '::1', ssl_crt: crt, ssl_key: key}", address: "[::1]:9000", certificates: 1},
		{cherrypy: "{port: 9000, ssl_crt: windows, ssl_key: key, ssl_chain: crt}", address: "0.0.0.0:9000", certificates: 2},
		{
			cherrypy: "{port: 9000, ssl_crt: crt, ssl_key: key}", flags: ListenSettings{Listen: "127.0.0.1:1"},
			address: "127.0.0.1:1", certificates: 1,
		},
		{
			cherrypy: "{disable_ssl: True}", flags: ListenSettings{Listen: ":1", TLSCert: "crt", TLSKey: "key"},
			address: ":1", certificates: 1,
		},
		{flags: ListenSettings{Listen: ":1", NoTLS: true}, address: ":1"},
		{flags: ListenSettings{Listen: ":1"}, failure: "not loopback"},
		{cherrypy: "{port: 9000, host: 0.0.0.0}", failure: "not loopback"},
		{cherrypy: "{port: 9000, ssl_crt: crt}", failure: "rest_cherrypy's ssl_key is not set"},
		{cherrypy: "{port: 9000, ssl_crt: gone, ssl_key: key}", failure: "rest_cherrypy's ssl_crt: open gone"},
		{cherrypy: "{port: 99999}", failure: "rest_cherrypy's host and port"},
		{flags: ListenSettings{TLSCert: "key", TLSKey: "crt"}, failure: "--tls-cert and --tls-key"},
	} {
		parsed, err := saltyaml.Parse([]byte(c.cherrypy))
		if err != nil {
			t.Fatal(err)
		}
		cherrypy, _ := parsed.(*value.Map)
		got, err := c.flags.resolve(cherrypy)
		if c.failure != "" {
			if err == nil || !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%+v: the error is %v", c, err)
			}
			continue
		}
		certificates := 0
		if got.tls != nil {
			certificates = len(got.tls.Current().Certificate)
		}
		if err != nil || got.address != c.address || certificates != c.certificates {
			t.Errorf("%+v: %s with %d certificates, %v", c, got.address, certificates, err)
		}
	}
}
