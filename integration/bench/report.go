package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// printSetting names the machine and the versions that the figures belong to.
func printSetting(ctx context.Context, w io.Writer) error {
	version, err := lab.SaltPython(ctx, "-c", "import salt.version as v; print(v.__version__, end='')").Output()
	if err != nil {
		return fmt.Errorf("asking Salt for its version: %w", err)
	}
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // not every processor has a name there
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		processor = string(model[1])
	}
	_, err = fmt.Fprintf(w, "Salt %s, %s, %d cores of %s, shared by the master, its minions, "+
		"the gateways and the client.\n",
		version, runtime.Version(), runtime.NumCPU(), processor)
	return err
}

// printTable writes the cases with the columns that they have, then the suite's own rows, then the notes.
func printTable(w io.Writer, title string, results []result) {
	var cases, own [][]string
	var notes []string
	for _, r := range results {
		switch {
		case r.note != "":
			notes = append(notes, "- "+r.note+"\n")
		case r.cells != nil:
			own = append(own, r.cells)
		default:
			cases = append(cases, r.row())
		}
	}
	if title != "" && (cases != nil || len(own) > 1 || notes != nil) {
		fmt.Fprintf(w, "\n### %s\n", title)
	}
	if cases != nil {
		printRows(w, slices.Insert(cases, 0, caseColumns))
	}
	printRows(w, own)
	if notes != nil {
		fmt.Fprint(w, "\n", strings.Join(notes, ""))
	}
}

var caseColumns = []string{
	"Case", "saltgate", "p95", "Peer", "rest_tornado", "Times better",
	"Calls/s on 16 connections", "Times better", "Own CPU a call", "Times less", "Aim",
}

func (r result) row() []string {
	best := r.peer.best(r.tornado)
	peer := duration(r.peer.median())
	if peer != "" && r.peer.side != "rest_cherrypy" {
		peer += " (" + r.peer.side + ")"
	}
	var verdicts []string
	for _, goal := range r.aim {
		verdicts = append(verdicts, verdict(goal.text, goal.met(r.ours, best)))
	}
	return []string{
		r.name, duration(r.ours.median()), duration(r.ours.quantile(0.95)), peer,
		duration(r.tornado.median()), number(ratio(best.median(), r.ours.median()), "×"),
		number(r.ours.rate, ""), number(ratio(r.ours.rate, best.rate), "×"),
		duration(r.ours.cpu), number(ratio(best.cpu, r.ours.cpu), "×"),
		strings.Join(verdicts, "; "),
	}
}

func verdict(aim string, met bool) string {
	if met {
		return aim + ": met"
	}
	return aim + ": **missed**"
}

// printRows writes a table whose first row names the columns, without those that are empty.
func printRows(w io.Writer, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	lines := slices.Repeat([]string{"|"}, len(rows)+1)
	for column, name := range rows[0] {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		rule := " ---: |"
		if column == 0 || name == "Aim" {
			rule = " --- |"
		}
		lines[0], lines[1] = lines[0]+" "+name+" |", lines[1]+rule
		for i, row := range rows[1:] {
			lines[i+2] += " " + row[column] + " |"
		}
	}
	fmt.Fprintf(w, "\n%s\n", strings.Join(lines, "\n"))
}

func duration(d time.Duration) string {
	if d >= time.Second {
		return number(d.Seconds(), " s")
	}
	return number(d.Seconds()*1000, " ms")
}

// number writes about three digits, and nothing for what was not measured.
func number(n float64, unit string) string {
	switch {
	case n <= 0:
		return ""
	case n >= 100:
		return fmt.Sprintf("%.0f%s", n, unit)
	default:
		return fmt.Sprintf("%.3g%s", n, unit)
	}
}
