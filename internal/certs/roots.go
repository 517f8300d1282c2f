package certs

import (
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
