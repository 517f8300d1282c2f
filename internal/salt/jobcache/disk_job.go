package jobcache

import (
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxFile is the largest load or return that is read. A larger one is skipped.
const maxFile = 256 << 20

// diskJob is what has been read of one job's files.
type diskJob struct {
	stored normalize.Stored
	// packedLoads are decoded only for a batch. That of a runner holds its result, and may leave no room for the job.
	packedLoads [][]byte
	// minions joins the master's list with those of its syndics. It is unknown if any of them is unreadable.
	minions     []any
	lostMinions bool
	ended       time.Time
	// written tells when each return's file was written, which is all that these caches know of its time.
	written map[string]time.Time
	// lossy says that a minion without a return here may have answered.
	lossy bool
	// size is the bytes of the load and the returns.
	size int
}

func newDiskJob(jid string) *diskJob {
	return &diskJob{stored: normalize.Stored{JID: jid, Returns: value.NewMap()}, written: map[string]time.Time{}}
}

func (j *diskJob) readLoad(path string) {
	packed, _, _ := readFile(path) // What cannot be read does not unpack.
	j.packedLoads = append(j.packedLoads, packed)
	j.size += len(packed)
}

func (j *diskJob) addMinions(list any) {
	minions, ok := list.([]any)
	j.minions = append(j.minions, minions...)
	j.lostMinions = j.lostMinions || !ok
}

// addReturn takes the content of a return's file, or nil if that could not be read. It gives the return, if it is a map.
func (j *diskJob) addReturn(minion string, packed []byte, written time.Time) *value.Map {
	ret := unpack(packed)
	j.stored.Returns.Append(minion, ret)
	j.written[minion] = written
	j.size += len(packed)
	m, _ := ret.(*value.Map)
	return m
}

func (j *diskJob) batch(cache normalize.Cache) (batch Batch) {
	for _, packed := range j.packedLoads {
		j.stored.Loads = append(j.stored.Loads, unpack(packed))
	}
	j.packedLoads = nil
	if len(j.stored.Loads) == 0 {
		return batch
	}
	if load, ok := j.stored.Loads[0].(*value.Map); ok {
		j.complete(load)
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

// complete adds to the load what the job's other files say.
func (j *diskJob) complete(load *value.Map) {
	load.Delete("Minions") // A minion's return may have taken the load's place.
	if len(j.minions) > 0 && !j.lostMinions {
		load.Set("Minions", j.minions)
	}
}

func (j *diskJob) addTimes(r *normalize.Record) {
	r.EndedAt = j.ended
	for i, ret := range r.Returns {
		name := ret.Minion
		if name == normalize.Master {
			name = r.Load.MasterID
		}
		// A file that is much newer than the job's end was copied here.
		written := j.written[name]
		if ret.At.IsZero() && (j.ended.IsZero() || written.Before(j.ended.Add(time.Minute))) {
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
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, time.Time{}, err
	}
	return data, info.ModTime().UTC().Truncate(time.Microsecond), nil
}
