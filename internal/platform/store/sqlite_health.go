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

var errDamaged = api.Unavailable.Errorf("saltgate's database file is damaged; " +
	"stop saltgate and run `saltgate database repair`")

// fileHealth is what SQLite's errors have told about the file.
type fileHealth struct {
	log *slog.Logger
	// damaged stays set.
	damaged atomic.Bool
	// diskFailed is set from a failure of the disk until a check can write again.
	diskFailed atomic.Bool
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
	case codes.SQLITE_BUSY:
		return errLocked
	case codes.SQLITE_FULL:
		h.diskFailed.Store(true)
		return api.Unavailable.Errorf("the disk of saltgate's data folder is full")
	case codes.SQLITE_IOERR, codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN:
		h.diskFailed.Store(true)
		return api.Unavailable.Errorf("saltgate's database file cannot be used; its disk may be full or failing: %w", err)
	}
	return err
}

// check takes the write lock, to see whether another program holds it. After a failure of the disk it also writes,
// as nothing else tells that the failure is over.
func (s *sqlite) check(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	tx, err := s.begin(limited, false, "")
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return s.whyBusy()
	}
	if err != nil {
		return err
	}
	defer tx.end()
	if !s.health.diskFailed.Load() {
		return nil
	}
	for _, probe := range []string{`CREATE TABLE probe AS SELECT ZEROBLOB(262144)`, `DROP TABLE probe`} {
		if _, err := tx.exec(ctx, probe, nil); err != nil {
			return err
		}
	}
	if err := tx.commit(ctx); err != nil {
		return err
	}
	s.health.diskFailed.Store(false)
	return nil
}

// whyBusy judges a check that did not get the write lock in time. A long write of saltgate's own is no fault.
func (s *sqlite) whyBusy() error {
	switch {
	case s.locked.remaining() < lockWait:
		return errLocked
	case s.health.diskFailed.Load():
		return api.Unavailable.Errorf("saltgate's database file cannot be used; its disk may be full or failing")
	}
	return nil
}
