package auth

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const revokedFile = "revoked-tokens"

// revocations lists the ids of revoked API tokens in a file beside the database, so that a restore does not undo them.
type revocations struct {
	path    string
	writing sync.Mutex
}

func newRevocations(db *store.DB) *revocations {
	return &revocations{path: filepath.Join(db.Folder(), revokedFile)}
}

func (r *revocations) add(id string) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + id) // So a write that was cut short does not spoil the next.
	return errors.Join(err, file.Sync(), file.Close())
}

// ids reads the file. It skips any other text, such as an editor or an interrupted write may have left.
func (r *revocations) ids() ([]string, error) {
	text, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return store.FindIDs(string(text)), err
}

// sweep drops the tokens that would have expired by now.
func (r *revocations) sweep(now time.Time) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	ids, err := r.ids()
	if err != nil {
		return err
	}
	listed := len(ids)
	oldest := store.NewID(now.Add(-api.MaxTokenLife))
	ids = slices.DeleteFunc(ids, func(id string) bool { return id < oldest })
	if len(ids) == listed {
		return nil
	}
	text := strings.Join(ids, "\n")
	return renameio.WriteFile(r.path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(r.path)))
}

// revokeAgain removes the API tokens that an older copy of the database has brought back.
func (s *Service) revokeAgain(ctx context.Context) error {
	ids, err := s.revoked.ids()
	if err != nil || len(ids) == 0 {
		return err
	}
	stored, err := store.All(ctx, s.db, store.Column[string], `SELECT id FROM api_tokens ORDER BY id`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if _, found := slices.BinarySearch(stored, id); found {
			s.log.Warn("an API token is revoked again, as the database was restored", "id", id)
			if _, err := s.db.ExecDurably(ctx, `DELETE FROM api_tokens WHERE id = $1`, id); err != nil {
				return err
			}
		}
	}
	return nil
}
