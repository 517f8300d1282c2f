package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strconv"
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
	_, err = fmt.Fprintf(w, "Salt %s, %s, %d cores of %s, shared by the master, its minions, both gateways and the client.\n",
		version, runtime.Version(), runtime.NumCPU(), processor)
	return err
}

const tableHead = `| Case | Side | Calls | Median | p95 | Calls/s, 1 connection | Calls/s, 16 | Own CPU a call | Aim |
| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |
`

// printTable gives each case three rows: saltgate, the peer, and how many times
// better saltgate did.
func printTable(w io.Writer, title string, results []result, failure error) {
	var rows, notes strings.Builder
	for _, r := range results {
		if r.note != "" {
			notes.WriteString("\n" + r.note + "\n")
			continue
		}
		rows.WriteString(sideRow(r.name, r.ours) + sideRow("", r.peer) + ratioRow(r))
	}
	if failure != nil {
		notes.WriteString("\n**This suite failed**, so cases are missing.\n")
	}
	fmt.Fprintf(w, "\n### %s\n\n%s%s%s", title, tableHead, rows.String(), notes.String())
}

func sideRow(name string, f figures) string {
	return row(name, f.side, strconv.Itoa(len(f.latencies)), duration(f.median()), duration(f.quantile(0.95)),
		number(f.serialRate(), ""), number(f.rate, ""), duration(f.cpu), "")
}

func ratioRow(r result) string {
	var verdicts []string
	for _, goal := range r.aim {
		verdict := "**missed**"
		if goal.met(r.ours, r.peer) {
			verdict = "met"
		}
		verdicts = append(verdicts, goal.text+": "+verdict)
	}
	return row("", "*times better*", "",
		number(ratio(r.peer.median(), r.ours.median()), "×"),
		number(ratio(r.peer.quantile(0.95), r.ours.quantile(0.95)), "×"),
		number(ratio(r.ours.serialRate(), r.peer.serialRate()), "×"),
		number(ratio(r.ours.rate, r.peer.rate), "×"),
		number(ratio(r.peer.cpu, r.ours.cpu), "×"),
		strings.Join(verdicts, "; "))
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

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
