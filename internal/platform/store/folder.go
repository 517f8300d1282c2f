package store

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

var errSharedFolder = errors.New("it is shared by all users; name a folder of saltgate's own")

// claimFolder makes dir and its database file owner-only, and locks it until the returned file is closed.
// Two gateways on one folder would each drive the same rollout.
func claimFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if info.Mode()&os.ModeSticky != 0 {
		return nil, errSharedFolder
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = errors.New("another saltgate is using it")
		}
		return nil, errors.Join(err, lock.Close())
	}
	// SQLite gives its log files the mode of the database.
	file, err := os.OpenFile(filepath.Join(dir, fileName), os.O_CREATE, 0o600)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, file.Close()
}
