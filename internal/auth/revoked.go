package auth

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/store"
)

// revokedFile lists the ids of revoked API tokens. It lies beside the database, so that a restore does not undo it.
const revokedFile = "revoked-tokens"

func (s *Service) noteRevoked(id string) error {
	file, err := os.OpenFile(filepath.Join(s.db.Folder(), revokedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + id) // So a write that was cut short does not spoil the next.
	return errors.Join(err, file.Close())
}

// revokeAgain removes the API tokens that an older copy of the database has brought back.
func (s *Service) revokeAgain(ctx context.Context) error {
	text, err := os.ReadFile(filepath.Join(s.db.Folder(), revokedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	stored, storedErr := store.All(ctx, s.db, store.Column[string], `SELECT id FROM api_tokens ORDER BY id`)
	if err := errors.Join(err, storedErr); err != nil {
		return err
	}
	for id := range strings.FieldsSeq(string(text)) {
		if _, found := slices.BinarySearch(stored, id); found {
			s.log.Warn("an API token is revoked again, as the database was restored", "id", id)
			if _, err := s.db.ExecDurably(ctx, `DELETE FROM api_tokens WHERE id = $1`, id); err != nil {
				return err
			}
		}
	}
	return nil
}
