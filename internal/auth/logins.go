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

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/store"
	"github.com/saltgate/saltgate/normalize/value"
)

// idleAfter is how long an unused login stays in memory. The database keeps it until it expires.
const idleAfter = 5 * time.Minute

// logins is the stored logins, with those in use held in memory.
type logins struct {
	db       *store.DB
	cipher   cipher.AEAD
	settings func() *value.Map

	// changing is held while a login is loaded or removed, so that a removed one cannot come back.
	changing sync.Mutex
	inUse    sync.Map
	// verified maps the digest of each JWT that has been found good since the last sweep to its login's id.
	verified sync.Map
}

// digest is what is stored in the place of a token.
func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

func (l *logins) add(ctx context.Context, caller *Caller) error {
	sealed := l.cipher.Seal(nil, nil, packToken(caller.Token), []byte(caller.LoginID))
	_, err := l.db.Exec(ctx, `INSERT INTO logins (id, expires_at, sealed) VALUES ($1, $2, $3)`,
		caller.LoginID, caller.ExpiresAt().Unix(), sealed)
	if err == nil {
		l.inUse.Store(caller.LoginID, caller)
	}
	return err
}

func (l *logins) cached(id string) *Caller {
	found, _ := l.inUse.Load(id)
	caller, _ := found.(*Caller)
	return caller
}

func (l *logins) find(ctx context.Context, id string) (*Caller, error) {
	if caller := l.cached(id); caller != nil {
		return caller, nil
	}
	l.changing.Lock()
	defer l.changing.Unlock()
	if caller := l.cached(id); caller != nil {
		return caller, nil
	}
	sealed, err := store.One(ctx, l.db, store.Column[[]byte], `SELECT sealed FROM logins WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, errBadLogin
	}
	if err != nil {
		return nil, err
	}
	packed, err := l.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, errBadLogin // The secret has been replaced.
	}
	token, err := unpackToken(packed)
	if err != nil {
		return nil, err
	}
	caller := &Caller{Token: token, LoginID: id, settings: l.settings}
	l.inUse.Store(id, caller)
	return caller, nil
}

func (l *logins) remove(ctx context.Context, id string) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	l.inUse.Delete(id)
	_, err := l.db.Exec(ctx, `DELETE FROM logins WHERE id = $1`, id)
	return err
}

func (l *logins) sweep(ctx context.Context) error {
	l.verified.Clear()
	for id, found := range l.inUse.Range {
		if caller, ok := found.(*Caller); ok && time.Since(time.Unix(0, caller.checked.Load())) > idleAfter {
			l.inUse.Delete(id)
		}
	}
	_, err := l.db.Exec(ctx, `DELETE FROM logins WHERE expires_at < $1`, time.Now().Unix())
	return err
}

func packToken(t master.Token) []byte {
	fields := value.NewMap("token", t.Value, "name", t.Name, "eauth", t.Eauth, "groups", t.Groups,
		"start", t.Start.UTC(), "expire", t.Expire.UTC())
	if t.HasAuthList {
		fields.Set("auth_list", t.AuthList)
	}
	return value.Pack(fields)
}

func unpackToken(packed []byte) (master.Token, error) {
	unpacked, err := value.Unpack(packed)
	fields, _ := unpacked.(*value.Map)
	start, _ := fields.Get("start").(time.Time)
	expire, _ := fields.Get("expire").(time.Time)
	return master.Token{
		Value: fields.Text("token"), Name: fields.Text("name"), Eauth: fields.Text("eauth"),
		Groups: value.Strings(fields.Get("groups")), Start: start, Expire: expire,
		AuthList: fields.List("auth_list"), HasAuthList: fields.Has("auth_list"),
	}, err
}
