package auth

import (
	"context"
	"crypto/cipher"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// idleAfter is how long an unused login stays in memory. The database keeps it until it expires.
const idleAfter = 2 * recheckAfter

// logins is the stored logins, with those in use held in memory.
type logins struct {
	db       *store.DB
	cipher   cipher.AEAD
	settings func() *value.Map
	release  func() release.Release
	cache    loginCache
	// proxy says which kind of link this process has, and adopter converts logins made on the other kind.
	proxy   bool
	adopter link.Adopter

	inUse sync.Map
	// forgotten counts the logins that have ended, so that one that ends while it is loaded does not come back.
	// mu guards it, and the additions to inUse that depend on it.
	mu        sync.Mutex
	forgotten uint64
	// verified maps the digest of each JWT that has been verified since the last sweep to its login's id.
	verified sync.Map
}

// digest is what is stored in the place of a token.
func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func (l *logins) add(ctx context.Context, caller *Caller) error {
	fields := tokenFields(caller.Token)
	fields.Set("proxy", l.proxy)
	caller.sealed = l.cipher.Seal(nil, nil, value.Pack(fields), []byte(caller.LoginID))
	_, err := l.db.Exec(ctx, `INSERT INTO logins (id, expires_at, sealed) VALUES ($1, $2, $3)`,
		caller.LoginID, caller.ExpiresAt().Unix(), caller.sealed)
	if err == nil {
		caller.confirmed.Store(&cacheRead{})
		l.inUse.Store(caller.LoginID, caller)
	}
	return err
}

func (l *logins) find(ctx context.Context, id string) (*Caller, error) {
	cached, err := l.cache.get(ctx, id)
	if err != nil {
		return nil, err
	}
	found, _ := l.inUse.Load(id)
	caller, _ := found.(*Caller)
	if caller != nil && cached.reliableSince(*caller.confirmed.Load()) {
		return caller, nil
	}
	if caller == nil {
		return l.load(ctx, id)
	}
	if _, err := l.stored(ctx, id); err != nil {
		return nil, err
	}
	caller.confirmed.Store(new(cached))
	if !cached.live {
		err = l.cache.markLive(ctx, id)
	}
	return caller, err
}

func (l *logins) stored(ctx context.Context, id string) ([]byte, error) {
	sealed, err := store.One(ctx, l.db, store.Column[[]byte], `SELECT sealed FROM logins WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		err = errBadLogin
	}
	return sealed, err
}

func (l *logins) load(ctx context.Context, id string) (*Caller, error) {
	l.mu.Lock()
	before := l.forgotten
	l.mu.Unlock()
	sealed, err := l.stored(ctx, id)
	if err != nil {
		return nil, err
	}
	caller, err := l.open(ctx, id, sealed)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && l.forgotten == before {
		l.inUse.Store(id, caller)
	}
	return caller, err
}

// open gives the caller of a stored login, with a token for this process's link.
func (l *logins) open(ctx context.Context, id string, sealed []byte) (*Caller, error) {
	packed, err := l.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, errBadLogin // The secret has been replaced.
	}
	unpacked, err := value.Unpack(packed)
	fields, _ := unpacked.(*value.Map)
	caller := &Caller{Token: readToken(fields), LoginID: id, sealed: sealed, settings: l.settings, release: l.release}
	caller.confirmed.Store(&cacheRead{})
	if proxy, known := fields.Get("proxy").(bool); known && proxy != l.proxy {
		caller.Token, err = l.adopter.Adopt(ctx, caller.Token)
		if errors.Is(err, api.Unauthenticated) {
			err = errBadLogin
		}
	}
	return caller, err
}

func (l *logins) remove(ctx context.Context, id string) error {
	_, err := l.db.ExecDurably(ctx, `DELETE FROM logins WHERE id = $1`, id)
	if err == nil {
		l.cache.markEnded(ctx, id)
	}
	return err
}

func (l *logins) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forgotten++
	l.inUse.Delete(id)
}

// sweep drops idle logins from memory.
func (l *logins) sweep() {
	l.verified.Clear()
	for id, found := range l.inUse.Range {
		lastChecked := time.Unix(0, found.(*Caller).checked.Load())
		if time.Since(lastChecked).Abs() > idleAfter {
			l.inUse.Delete(id)
		}
	}
}

func (l *logins) removeExpired(ctx context.Context, now time.Time) error {
	_, err := l.db.Exec(ctx, `DELETE FROM logins WHERE expires_at < $1`, now.Unix())
	return err
}

func tokenFields(t link.Token) *value.Map {
	fields := value.NewMap("token", t.Value, "name", t.Name, "eauth", t.Eauth, "groups", t.Groups,
		"start", t.Start.UTC(), "expire", t.Expire.UTC())
	if t.HasAuthList {
		fields.Set("auth_list", t.AuthList)
	}
	return fields
}

func readToken(fields *value.Map) link.Token {
	start, _ := fields.Get("start").(time.Time)
	expire, _ := fields.Get("expire").(time.Time)
	return link.Token{
		Value: fields.Text("token"), Name: fields.Text("name"), Eauth: fields.Text("eauth"),
		Groups: value.Strings(fields.Get("groups")), Start: start, Expire: expire,
		AuthList: fields.List("auth_list"), HasAuthList: fields.Has("auth_list"),
	}
}
