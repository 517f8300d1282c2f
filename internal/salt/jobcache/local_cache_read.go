package jobcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize"
)

// writingTime is how long a return's folder may lack its file before the return counts as lost.
const writingTime = time.Minute

func (c *localCache) jobPaths(jid string) (job, nocache string) {
	job = c.jobFolder(jid)
	return job, filepath.Join(job, "nocache")
}

func (c *localCache) returnPaths(jid, minion string) (first, file string) {
	first = filepath.Join(c.jobFolder(jid), minion)
	return first, filepath.Join(first, "return.p")
}

func (c *localCache) openJob(jid string) (job *diskJob, answered []string, err error) {
	dir := c.jobFolder(jid)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	job = newDiskJob(jid)
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		switch {
		case entry.IsDir():
			answered = append(answered, name)
		case name == loadFile:
			job.readLoad(path)
		case strings.HasPrefix(name, ".minions.") && strings.HasSuffix(name, ".p"):
			job.addMinions(readPacked(path))
		case name == "endtime":
			text, _, _ := readFile(path)
			job.ended = normalize.ParseJobTime(string(text))
		case name == "nocache":
			job.lossy = true
		}
	}
	return job, answered, nil
}

func (c *localCache) readReturn(job *diskJob, minion string) {
	dir, file := c.returnPaths(job.stored.JID, minion)
	packed, written, err := readFile(file)
	// Salt makes the folder first, so one without its file is a return that is being written, or that never was.
	if errors.Is(err, fs.ErrNotExist) && justChanged(dir) {
		job.lossy = true
		return
	}
	ret := job.addReturn(minion, packed, written)
	if !ret.Has("return") {
		return
	}
	if out, _, err := readFile(filepath.Join(dir, "out.p")); err == nil {
		ret.Set("out", unpack(out))
	}
}

func justChanged(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()).Abs() < writingTime
}
