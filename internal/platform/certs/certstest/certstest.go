// Package certstest makes certificates for tests.
package certstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"
)

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key string }

// New signs a certificate for name and 127.0.0.1 with its own key. It expires after left, which may be negative.
func New(t testing.TB, name string, left time.Duration) Pair {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil) // The system's randomness does not fail.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().AddDate(0, -3, 0), NotAfter: time.Now().Add(left),
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	if certErr != nil || keyErr != nil {
		t.Fatal(certErr, keyErr)
	}
	return Pair{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}
