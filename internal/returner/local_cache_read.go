package returner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxFile is the largest load or return that is read. A larger one is skipped.
const maxFile = 256 << 20

// writingTime is how long a return's folder may lack its file before the return counts as lost.
const writingTime = time.Minute

// jobFolder is the content of one job's folder.
type jobFolder struct {
	stored normalize.Stored
	// packedLoads are decoded only for a batch. That of a runner holds its result, and may leave no room for the job.
	packedLoads [][]byte
	// minions joins the master's list with those of its syndics. It is unknown if any of them is unreadable.
	minions     []any
	lostMinions bool
	ended       time.Time
	// written tells when each return's file was written, which is all that this cache knows of its time.
	written map[string]time.Time
	// lossy says that a minion without a return here may have answered.
	lossy bool
	// size is the bytes of the load and the returns.
	size int
}

func newJobFolder(jid string) *jobFolder {
	return &jobFolder{stored: normalize.Stored{JID: jid, Returns: value.NewMap()}, written: map[string]time.Time{}}
}

func (c *localCache) Read(ctx context.Context, jids []string) (Batch, error) {
	batch, _, err := c.readWithin(ctx, jids, math.MaxInt64)
	return batch, err
}

// readWithin reads the jobs that fit in so many bytes, and names the others.
func (c *localCache) readWithin(ctx context.Context, jids []string, bytes int64) (batch Batch, left []string, _ error) {
	var room atomic.Int64
	room.Store(bytes)
	parts, err := inParallel(ctx, jids, func(jid string) (Batch, error) { return c.readJob(jid, &room), nil })
	if err != nil {
		return Batch{}, nil, err
	}
	for i, part := range parts {
		if part.Unfinished {
			left = append(left, jids[i])
		}
		batch.Records, batch.Skipped = append(batch.Records, part.Records...), batch.Skipped+part.Skipped
	}
	if len(batch.Records) == 0 {
		_, err = c.tops()
	}
	return batch, left, err
}

func (c *localCache) readJob(jid string, room *atomic.Int64) Batch {
	dir := filepath.Join(c.root, c.folder(jid))
	entries, err := os.ReadDir(dir)
	if err != nil {
		return unreadFolder(err)
	}
	job := newJobFolder(jid)
	for _, entry := range entries {
		if room.Load() < 0 {
			return Batch{Unfinished: true}
		}
		before := job.size
		job.read(dir, entry)
		room.Add(int64(before - job.size))
	}
	return job.batch(c.cache)
}

// unreadFolder is the batch of a job that the cache lacks, or of a bad record.
func unreadFolder(err error) Batch {
	if errors.Is(err, fs.ErrNotExist) {
		return Batch{}
	}
	return Batch{Skipped: 1}
}

func (j *jobFolder) read(dir string, entry fs.DirEntry) {
	name := entry.Name()
	path := filepath.Join(dir, name)
	switch {
	case entry.IsDir():
		j.readReturn(name, path)
	case name == loadFile:
		packed, _, _ := readFile(path) // What cannot be read does not unpack.
		j.packedLoads, j.size = append(j.packedLoads, packed), j.size+len(packed)
	case strings.HasPrefix(name, ".minions.") && strings.HasSuffix(name, ".p"):
		minions, ok := readPacked(path).([]any)
		j.minions, j.lostMinions = append(j.minions, minions...), j.lostMinions || !ok
	case name == "endtime":
		text, _, _ := readFile(path)
		j.ended = normalize.ParseJobTime(string(text))
	case name == "nocache":
		j.lossy = true
	}
}

func (j *jobFolder) readReturn(minion, dir string) {
	packed, written, err := readFile(filepath.Join(dir, "return.p"))
	// Salt makes the folder first, so one without its file is a return that is being written, or that never was.
	if errors.Is(err, fs.ErrNotExist) && justChanged(dir) {
		j.lossy = true
		return
	}
	var ret any = normalize.Unreadable{}
	if err == nil {
		ret = unpack(packed)
	}
	if m, ok := ret.(*value.Map); ok && m.Has("return") {
		if out, _, err := readFile(filepath.Join(dir, "out.p")); err == nil {
			m.Set("out", unpack(out))
		}
	}
	j.stored.Returns.Append(minion, ret)
	j.written[minion], j.size = written, j.size+len(packed)
}

func justChanged(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()).Abs() < writingTime
}

func (j *jobFolder) batch(cache normalize.Cache) (batch Batch) {
	for _, packed := range j.packedLoads {
		j.stored.Loads = append(j.stored.Loads, unpack(packed))
	}
	if j.packedLoads = nil; len(j.stored.Loads) == 0 {
		return batch
	}
	if load, ok := j.stored.Loads[0].(*value.Map); ok && len(j.minions) > 0 && !j.lostMinions {
		load.Set("Minions", j.minions)
	}
	cache.Lossy = cache.Lossy || j.lossy
	batch.add(cache, j.stored)
	if j.lostMinions {
		batch.Skipped++
	}
	for i := range batch.Records {
		j.addTimes(&batch.Records[i])
	}
	return batch
}

func (j *jobFolder) addTimes(r *normalize.Record) {
	r.EndedAt = j.ended
	for i, ret := range r.Returns {
		name := ret.Minion
		if name == normalize.Master {
			name = r.Load.MasterID
		}
		// A file that is much newer than the job's end was copied here.
		if written := j.written[name]; ret.At.IsZero() && (j.ended.IsZero() || written.Before(j.ended.Add(time.Minute))) {
			r.Returns[i].At = written
		}
	}
}

// readPacked gives the value in a msgpack file, or Unreadable.
func readPacked(path string) any {
	packed, _, err := readFile(path)
	if err != nil {
		return normalize.Unreadable{}
	}
	return unpack(packed)
}

func unpack(packed []byte) any {
	v, err := value.Unpack(packed)
	if err != nil {
		return normalize.Unreadable{}
	}
	return v
}

func readFile(path string) ([]byte, time.Time, error) {
	// O_NONBLOCK keeps a stray pipe from stopping the reader, and spares the runtime four calls to set it and unset it.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, time.Time{}, fmt.Errorf("%s is no regular file of at most %d bytes", path, maxFile)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, info.ModTime().UTC().Truncate(time.Microsecond), err
}
