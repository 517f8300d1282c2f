package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	driver "modernc.org/sqlite" // It needs no cgo.
	codes "modernc.org/sqlite/lib"

	"github.com/saltgate/saltgate/api"
)

var errDamaged = api.Unavailable.Errorf("saltgate's database file is damaged; stop saltgate and run `saltgate database repair`")

// fileHealth is what SQLite's errors have told about the file.
type fileHealth struct {
	log *slog.Logger
	// damaged stays set. doubted is set from a failure of the disk until a check can write again.
	damaged, doubted atomic.Bool
}

// explain turns a failure of the file, as against that of a query, into api.Unavailable.
func (h *fileHealth) explain(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok || errors.Is(err, api.Unavailable) {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		if !h.damaged.Swap(true) {
			h.log.Error(errDamaged.Error(), "error", err)
		}
		return errDamaged
	case codes.SQLITE_FULL:
		h.doubted.Store(true)
		return api.Unavailable.Errorf("the disk of saltgate's data folder is full")
	case codes.SQLITE_IOERR, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_BUSY:
		h.doubted.Store(true)
		return api.Unavailable.Errorf("saltgate's database file cannot be used; its disk may be full or failing: %w", err)
	}
	return err
}

// check tries a write after a failure of the disk, as nothing else tells that it is over.
func (s *sqlite) check(ctx context.Context) error {
	if s.health.damaged.Load() {
		return errDamaged
	}
	if !s.health.doubted.Load() {
		return nil
	}
	tx, err := s.begin(ctx, false, "")
	if err != nil {
		return err
	}
	defer tx.end()
	for _, probe := range []string{`CREATE TABLE probe AS SELECT ZEROBLOB(262144)`, `DROP TABLE probe`} {
		if _, err := tx.exec(ctx, probe, nil); err != nil {
			return err
		}
	}
	if err = tx.commit(ctx); err == nil {
		s.health.doubted.Store(false)
	}
	return err
}
