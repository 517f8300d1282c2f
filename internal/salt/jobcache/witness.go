package jobcache

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Witness tells whether the master has stored a return. Only a job cache that is files on this host can tell that
// quickly enough to be asked about each one. It is not safe for concurrent use.
type Witness struct {
	source *config.Source
	opened *config.Master
	// cache is nil if the master does not store every return there.
	cache *diskCache
}

// NewWitness follows edits to the configuration.
func NewWitness(source *config.Source) *Witness { return &Witness{source: source} }

// Trace is what the job cache shows of a return.
type Trace int

// The traces.
const (
	CannotTell Trace = iota
	// Begun means that the master has stored the return, or is doing so.
	Begun
	NoReturn
	NoJob
	// NotKept means that the job's sender told the master to store none of its returns.
	NotKept
)

func (w *Witness) current() *diskCache {
	m := w.source.Current()
	if m != w.opened {
		w.opened, w.cache = m, nil
		// The masters of a cluster pass each other's events on, and their shared folder may lag behind.
		stores := value.Truthy(m.Opts.Get("job_cache")) && !m.InCluster()
		open, onDisk := diskReaders[m.Opts.Text("master_job_cache")]
		if onDisk && stores && !m.Remote && m.Opts.Text("ext_job_cache") == "" {
			reader, _ := open(m, normalize.Cache{}) // There is none for a cache that must be read through the master.
			w.cache, _ = reader.(*diskCache)
		}
	}
	return w.cache
}

// Trace looks for a return, which the master begins to store just after it has fired the event.
func (w *Witness) Trace(jid, minion string) Trace {
	c := w.current()
	if c == nil {
		return CannotTell
	}
	job, nocache := c.jobPaths(jid)
	switch {
	case w.Begun(jid, minion):
		return Begun
	case absent(c.root):
		return CannotTell
	case !absent(nocache):
		return NotKept
	case absent(job):
		return NoJob
	}
	return NoReturn
}

// Begun is Trace for a second look, at the cost of one system call.
func (w *Witness) Begun(jid, minion string) bool {
	c := w.current()
	if c == nil || !plainName(minion) {
		return false
	}
	first, _ := c.returnPaths(jid, minion)
	return !absent(first)
}

// storedFields are those of a return's event that its file holds, in the order in which Salt writes them.
var storedFields = []string{"return", "retcode", "success"}

// Stored gives a return's event with the result that the master has stored, or nil if it has stored none so far.
func (w *Witness) Stored(jid, minion string, event *value.Map) *value.Map {
	c := w.current()
	if c == nil || !plainName(minion) {
		return nil
	}
	_, file := c.returnPaths(jid, minion)
	packed, _, err := readFile(file)
	if err != nil {
		return nil
	}
	// The two nearly always agree, and encoding one costs a fraction of decoding the other.
	if event.Has("return") && bytes.Equal(packed, value.Pack(event.Only(storedFields...))) {
		return event
	}
	stored, _ := unpack(packed).(*value.Map)
	if !stored.Has("return") {
		return nil
	}
	event = event.Clone()
	for _, key := range storedFields {
		if stored.Has(key) {
			event.Set(key, stored.Get(key))
		} else {
			event.Delete(key)
		}
	}
	return event
}

func plainName(name string) bool {
	return name != "." && filepath.IsLocal(name) && !strings.ContainsAny(name, "/\x00")
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
