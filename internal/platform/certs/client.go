package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
)

// Roots reads the certificates that a client is to trust.
func (f File) Roots() (*x509.CertPool, error) {
	content, err := f.read()
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s: %s holds no certificate in PEM", f.Setting, f.Path)
	}
	return roots, nil
}

// Pair reads a client's own certificate.
func (f Files) Pair() (*tls.Certificate, error) {
	c, err := f.read()
	if err != nil {
		return nil, err
	}
	return f.parse(c)
}
