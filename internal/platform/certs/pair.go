// Package certs reads the server's certificate, and follows its files when they are renewed. It depends on nothing of ours.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
)

// File is a path, with the setting that named it.
type File struct{ Setting, Path string }

// Files are a certificate with its key. Chain may have no path.
type Files struct{ Cert, Key, Chain File }

// contents are the files' bytes at one moment, the chain after the certificate.
type contents struct{ cert, key string }

func (f File) read() ([]byte, error) {
	if f.Path == "" {
		return nil, fmt.Errorf("%s is not set, and TLS needs it", f.Setting)
	}
	content, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Setting, err)
	}
	// TLS skips a block that has no end, and would then serve half a chain.
	begun := bytes.Count(content, []byte("-----BEGIN"))
	if begun == 0 || begun != bytes.Count(content, []byte("-----END")) {
		return nil, fmt.Errorf("%s: %s is not in PEM, or is cut short", f.Setting, f.Path)
	}
	return append(bytes.TrimPrefix(content, []byte("\ufeff")), '\n'), nil
}

func (f Files) read() (contents, error) {
	cert, certErr := f.Cert.read()
	key, keyErr := f.Key.read()
	var chain []byte
	var chainErr error
	if f.Chain.Path != "" {
		chain, chainErr = f.Chain.read()
	}
	return contents{string(cert) + string(chain), string(key)}, errors.Join(certErr, keyErr, chainErr)
}

func (f Files) parse(c contents) (*tls.Certificate, error) {
	// The first mark is that of PKCS #8, and the second that of OpenSSL's older form.
	if strings.Contains(c.key, "BEGIN ENCRYPTED") || strings.Contains(c.key, "Proc-Type: 4,ENCRYPTED") {
		return nil, fmt.Errorf("%s: %s has a passphrase; write a copy without one, with openssl pkey",
			f.Key.Setting, f.Key.Path)
	}
	pair, err := tls.X509KeyPair([]byte(c.cert), []byte(c.key))
	if err != nil {
		return nil, fmt.Errorf("%s and %s: %w", f.Cert.Setting, f.Key.Setting, err)
	}
	_, err = x509.ParseCertificates(bytes.Join(pair.Certificate, nil))
	if err != nil || len(pair.Certificate) != bytes.Count([]byte(c.cert), []byte("-----BEGIN CERTIFICATE-")) {
		return nil, fmt.Errorf("%s: a certificate of the chain is damaged", f.Cert.Setting)
	}
	return &pair, nil
}
