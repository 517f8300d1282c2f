package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// pollInterval paces the reading of the files. Unlike a watch, that also sees through swapped links and network mounts.
const pollInterval = time.Second

// Keeper holds the newest good certificate.
type Keeper struct {
	Files
	current atomic.Pointer[tls.Certificate]
	stale   atomic.Bool

	// inUse is what current was made from, and seen is what the last poll found.
	inUse, seen contents
}

// Load reads the files. Its errors name their settings.
func Load(files Files) (*Keeper, error) {
	c, err := files.read()
	if err != nil {
		return nil, err
	}
	pair, err := files.parse(c)
	if err != nil {
		return nil, err
	}
	k := &Keeper{Files: files, inUse: c, seen: c}
	k.current.Store(pair)
	return k, nil
}

// Config gives each new connection the current certificate.
func (k *Keeper) Config() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return k.Current(), nil },
	}
}

// Current is the certificate in use, with its Leaf.
func (k *Keeper) Current() *tls.Certificate { return k.current.Load() }

// Stale reports whether the files hold something that cannot be used.
func (k *Keeper) Stale() bool { return k.stale.Load() }

// Follow takes up each renewal until ctx ends.
func (k *Keeper) Follow(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			k.poll(now, log)
		}
	}
}

// poll reloads the files once two polls in a row have found the same content. A chain that is written piece by piece
// is valid after each piece, and would otherwise be served incomplete.
func (k *Keeper) poll(now time.Time, log *slog.Logger) {
	c, err := k.read()
	if c != k.seen {
		k.seen = c
		return
	}
	if err == nil && c != k.inUse {
		err = k.adopt(c, now)
		if err == nil {
			log.Info("serving a new certificate", "expires", k.Current().Leaf.NotAfter)
		}
	}
	wasStale := k.stale.Swap(err != nil)
	if err != nil && !wasStale {
		log.Error("the certificate's files cannot be used; keeping the one in use", "error", err)
	}
}

func (k *Keeper) adopt(c contents, now time.Time) error {
	pair, err := k.parse(c)
	if err != nil {
		return err
	}
	if err := CheckDates(pair.Leaf, now); err != nil {
		return fmt.Errorf("%s: %w", k.Cert.Setting, err)
	}
	k.inUse = c
	k.current.Store(pair)
	return nil
}

// CheckDates refuses a certificate that clients would refuse at this time.
func CheckDates(cert *x509.Certificate, now time.Time) error {
	switch {
	case now.After(cert.NotAfter):
		return fmt.Errorf("the certificate expired at %s", cert.NotAfter.Format(time.RFC3339))
	case now.Before(cert.NotBefore):
		return fmt.Errorf("the certificate is not valid until %s", cert.NotBefore.Format(time.RFC3339))
	}
	return nil
}
