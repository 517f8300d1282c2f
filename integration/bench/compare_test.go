package main

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// countingSide answers "right", but for the call numbered wrongAt.
func countingSide(name string, calls *atomic.Int64, wrongAt int64) side {
	return side{Name: name, Check: contains("right"), Call: func(context.Context) ([]byte, error) {
		if calls.Add(1) == wrongAt {
			return []byte("wrong"), nil
		}
		return []byte("right"), nil
	}}
}

func TestCompareBoundsCallsAndChecksEveryAnswer(t *testing.T) {
	const warmUp, phase = 1, 20
	for _, wrongAt := range []int64{0, 1, warmUp + phase, warmUp + 2*phase} {
		var ours, peer atomic.Int64
		b := &bench{}
		err := b.compare(t.Context(), comparison{
			Name: "case", Calls: phase, Budget: time.Hour,
			Ours: countingSide("ours", &ours, 0), Peer: countingSide("peer", &peer, wrongAt),
		})
		if wrongAt != 0 {
			if err == nil || len(b.results) != 0 {
				t.Errorf("a wrong answer to call %d went unnoticed", wrongAt)
			}
			continue
		}
		if err != nil || ours.Load() != warmUp+2*phase || peer.Load() != ours.Load() {
			t.Errorf("made %d and %d calls, error %v", ours.Load(), peer.Load(), err)
		}
	}
}

func TestAWrongAnswerOfTornadoOnlyDropsItsFigures(t *testing.T) {
	var ours, tornado atomic.Int64
	b := &bench{}
	lab.Check(t, b.compare(t.Context(), comparison{
		Name: "case", Calls: 5, Ours: countingSide("ours", &ours, 0), Tornado: countingSide("tornado", &tornado, 2),
	}))
	if len(b.results) != 2 || !strings.Contains(b.results[0].note, "tornado") || b.results[1].tornado.latencies != nil {
		t.Errorf("got %+v", b.results)
	}
}

func TestTableJudgesAgainstTheBetterPeer(t *testing.T) {
	const ms = time.Millisecond
	var table strings.Builder
	printTable(&table, "Topic", []result{{
		name:    "case",
		ours:    figures{side: "saltgate", latencies: []time.Duration{3 * ms, ms, 2 * ms}, rate: 900, cpu: ms / 10},
		peer:    figures{side: "rest_cherrypy", latencies: []time.Duration{8 * ms}, rate: 600, cpu: 3 * ms},
		tornado: figures{side: "rest_tornado", latencies: []time.Duration{6 * ms}, rate: 300, cpu: 4 * ms},
		aim:     faster(3).and(throughput(2)).and(withinATenth()),
	}})
	want := "| case | 2 ms | 3 ms | 8 ms | 6 ms | 3× | 900 | 1.5× | 0.1 ms | 30× | " +
		"3× median: met; 2× throughput: **missed**; within a tenth: met |\n"
	if !strings.HasSuffix(table.String(), want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", table.String(), want)
	}
}

func TestProcessCPUAgreesWithGetrusage(t *testing.T) {
	before := processCPU(os.Getpid())
	var usage syscall.Rusage
	lab.Check(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	after := processCPU(os.Getpid())
	used := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	const slack = 20 * time.Millisecond
	if before == 0 || used < before-slack || used > after+slack {
		t.Errorf("getrusage gives %s, between our %s and %s", used, before, after)
	}
}
