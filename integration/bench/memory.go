package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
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
func groupMemory(leader int) (bytes float64) {
	for _, pid := range group(leader) {
		bytes += memoryFigure(pid, "smaps_rollup", "Pss")
	}
	return bytes
}

func megabytes(bytes float64) string { return number(bytes/megabyte, " MB") }

// footprint is the memory of saltgate, rest_cherrypy and rest_tornado.
type footprint [3]float64

func (b *bench) memory() (f footprint) {
	for i, e := range []*endpoint{b.V1, b.SaltAPI, b.Tornado} {
		if e != nil {
			f[i] = groupMemory(e.pid())
		}
	}
	return f
}

func (b *bench) compareMemory(idle, loaded footprint) error {
	if idle[0] == 0 || loaded[0] == 0 || loaded[1] == 0 {
		return errors.New("a server's memory cannot be read")
	}
	b.row("When", "saltgate", "rest_cherrypy", "rest_tornado", "Times less than rest_cherrypy", "Aim")
	for i, f := range []footprint{idle, loaded} {
		b.row([]string{"Idle, after the backfill", "After the tables above"}[i],
			megabytes(f[0]), megabytes(f[1]), megabytes(f[2]), number(ratio(f[1], f[0]), "×"), verdict("a quarter", f[0] <= f[1]/4))
	}
	b.note("saltgate peaked at %s.", megabytes(peakMemory(b.Gateway.PID())))
	return nil
}
