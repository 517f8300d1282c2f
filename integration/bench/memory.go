package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const megabyte = 1e6

// memoryFigure reads a line such as "VmHWM: 120 kB" from a file of a process, in bytes. It is 0 if that has ended.
func memoryFigure(pid int, file, name string) float64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, figure, _ := strings.Cut(string(text), "\n"+name+":")
	var kibibytes float64
	_, _ = fmt.Sscan(figure, &kibibytes)
	return kibibytes * 1024
}

func peakMemory(pid int) float64 { return memoryFigure(pid, "status", "VmHWM") }

// groupMemory counts each resident page of a process group once, and one that other programs also use by its share.
func groupMemory(leader int) float64 { return groupFigure(leader, "Pss") }

func groupFigure(leader int, name string) (bytes float64) {
	for _, pid := range group(leader) {
		bytes += memoryFigure(pid, "smaps_rollup", name)
	}
	return bytes
}

func megabytes(bytes float64) string { return number(bytes/megabyte, " MB") }

// footprint is the memory of saltgate, rest_cherrypy and rest_tornado at some moment.
type footprint struct {
	when     string
	resident [3]float64
	// private leaves out the pages of files. They are mostly the program's code, and the system can take them back.
	private [3]float64
}

// idleTime lets the servers finish their background work before their memory is read.
const idleTime = 4500 * time.Millisecond

func (b *bench) memory(when string) footprint {
	f := footprint{when: when}
	for i, e := range []*endpoint{b.V1, b.SaltAPI, b.Tornado} {
		if e != nil {
			f.resident[i], f.private[i] = groupMemory(e.pid()), groupFigure(e.pid(), "Pss_Anon")
		}
	}
	return f
}

func (b *bench) idleMemory(when string) footprint {
	time.Sleep(idleTime)
	return b.memory(when)
}

func (b *bench) compareMemory(moments ...footprint) error {
	b.row("When", "Counting", "saltgate", "rest_cherrypy", "rest_tornado", "Times less than rest_cherrypy", "Aim")
	row := func(when, counting string, bytes [3]float64) {
		ours, peer := bytes[0], bytes[1]
		b.row(when, counting, megabytes(ours), megabytes(peer), megabytes(bytes[2]),
			number(peer/ours, "×"), verdict("less", ours < peer))
	}
	for _, f := range moments {
		if f.private[0] == 0 || f.private[1] == 0 {
			return errors.New("a server's memory cannot be read")
		}
		row(f.when, "all pages", f.resident)
		row("", "without mapped files", f.private)
	}
	b.note("saltgate peaked at %s.", megabytes(peakMemory(b.Gateway.PID())))
	return nil
}
