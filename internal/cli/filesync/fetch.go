package filesync

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/cli/remote"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/openapi/client"
)

// maxProblem bounds what is read of a refusal.
const maxProblem = 64 << 10

type download struct {
	path string
	*node
	// replaces says that what is at the path may go.
	replaces bool
	// disposable is the stamp of the file at the path, if that was as a sync had left it.
	disposable stamp
}

// fetchAll stops at a failure that every other file would meet too, and else only notes it.
func (s *syncer) fetchAll(ctx context.Context, downloads []download) error {
	if len(downloads) == 0 {
		return nil
	}
	var total int64
	for _, d := range downloads {
		total += d.Size
	}
	progress := s.Progress(total)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, d := range downloads {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			err := s.fetch(running, d, progress)
			if stopsSync(err) {
				return err
			}
			if err != nil {
				s.fail(d.path, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// stopsSync reports whether every other download would fail in the same way.
func stopsSync(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable || errors.Is(err, remote.ErrSilent) ||
		errors.Is(err, api.Unauthenticated) || errors.Is(err, api.Forbidden)
}

// fetch receives a file beside the folder's content, checks it, and renames it into place.
func (s *syncer) fetch(ctx context.Context, d download, progress io.Writer) error {
	name, _, _ := normalize.FileETag(strings.NewReader(d.ETag + d.path))
	part := partsDir + "/" + name
	file, err := s.root.OpenFile(part, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	etag, err := s.receive(ctx, d, file, progress)
	err = errors.Join(err, file.Close())
	if err != nil {
		return err
	}
	if etag != d.ETag {
		mismatch := fmt.Errorf("what was received does not have the listed ETag: perhaps %w", errStale)
		return errors.Join(mismatch, s.root.Remove(part))
	}
	if d.Time != 0 {
		if err := s.root.Chtimes(part, time.Time{}, time.Unix(d.Time, 0)); err != nil {
			return err
		}
	}
	// The plan may be minutes old by now.
	if _, err := s.root.Lstat(d.path); err == nil && !d.replaces {
		return errInTheWay
	}
	if err := s.saveEdit(d); err != nil {
		return err
	}
	if err := s.appendToJournal(journalEntry{Path: d.path, ETag: etag}); err != nil {
		return err
	}
	if err := s.root.Rename(part, d.path); err != nil {
		return err
	}
	s.record(d.path, etag)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Fetched++
	s.result.Bytes += d.Size
	return nil
}

// saveEdit moves a file that was changed here out of the way of its download.
func (s *syncer) saveEdit(d download) error {
	if _, err := s.root.Lstat(d.path); s.Overwrite || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if now, err := s.stamp(d.path); err == nil && now == d.disposable {
		return nil
	}
	saved := path.Join(editsDir, time.Now().UTC().Format("20060102T150405.000000Z"), d.path)
	if err := s.root.MkdirAll(path.Dir(saved), 0o700); err != nil {
		return err
	}
	if err := s.root.Rename(d.path, saved); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.savedEdits = append(s.savedEdits,
		fmt.Sprintf("%q was changed here, and is put back; your version is %q", d.path, saved))
	return nil
}

// receive adds what is missing to a part that an earlier sync may have begun, and gives the ETag of the whole.
func (s *syncer) receive(ctx context.Context, d download, part *os.File, progress io.Writer) (etag string, err error) {
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	var rest io.Reader = http.NoBody
	if have < d.Size {
		response, err := s.request(ctx, d, have)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		if have > 0 && response.StatusCode == http.StatusOK {
			// The server ignored the range, and sends the whole file.
			if err := part.Truncate(0); err != nil {
				return "", err
			}
			have = 0
		}
		// One byte too many spoils the ETag, so that a server cannot fill the disk.
		rest = io.TeeReader(io.LimitReader(response.Body, d.Size-have+1), io.MultiWriter(part, progress))
	}
	earlier := io.TeeReader(io.NewSectionReader(part, 0, have), progress)
	etag, _, err = normalize.FileETag(io.MultiReader(earlier, rest))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the download was cut off: perhaps %w", errStale)
	}
	return etag, err
}

func (s *syncer) request(ctx context.Context, d download, from int64) (*http.Response, error) {
	params := client.GetFileContentParams{Saltenv: &s.Saltenv, Path: d.path, IfMatch: new(`"` + d.ETag + `"`)}
	if from > 0 {
		params.Range = new(fmt.Sprintf("bytes=%d-", from))
	}
	response, err := s.Client.GetFileContent(ctx, &params)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblem)) // The status alone still says something.
	err = remote.Refusal(response, body)
	if errors.Is(err, api.PreconditionFailed) || errors.Is(err, api.NotFound) {
		err = errStale
	}
	return nil, err
}
