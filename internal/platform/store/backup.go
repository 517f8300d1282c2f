package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// existingFile gives the path of a data folder's database, for work that must not make one.
func existingFile(dir string) (string, error) {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: %w", ErrFolder, err)
	}
	return path, nil
}

// Backup copies a data folder's database, as it is at one moment, to a new file. A saltgate may be using it.
// The file appears whole or not at all.
func Backup(ctx context.Context, dir, to string) (err error) {
	path, err := existingFile(dir)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists already; name a new file", to)
	}
	partial, err := os.CreateTemp(filepath.Dir(to), ".saltgate-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	source, backup := openFile(path, 1), openFile(partial.Name(), 1)
	defer source.Close()
	defer backup.Close()
	// SQLite would read a name that starts with "file:" as a URI.
	absolute, err := filepath.Abs(partial.Name())
	if err == nil {
		_, err = source.ExecContext(ctx, `VACUUM INTO $1`, absolute)
	}
	if err == nil {
		_, err = backup.ExecContext(ctx, markCopy)
	}
	if err := errors.Join(err, backup.Close(), partial.Sync()); err != nil {
		return fmt.Errorf("copying %s: %w", path, err)
	}
	return os.Rename(partial.Name(), to)
}
