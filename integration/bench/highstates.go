package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	highstateBytes = 200_000
	// failingEvery is how many minions there are for each one whose highstate fails.
	failingEvery = 100
	// boundedMemory is what the gateway may take, however many highstates come.
	boundedMemory = 256 * megabyte
)

// highstate makes the states of a run that changed nothing, of about highstateBytes.
func highstate() (states []*value.Map) {
	for size := 0; size < highstateBytes; {
		n := len(states)
		path := fmt.Sprintf("/etc/app%d/conf.d/part%d.conf", n/20, n)
		state := value.NewMap("changes", value.NewMap(), "comment", "File "+path+" is in the correct state",
			"name", path, "result", true,
			"__sls__", fmt.Sprint("app", n/20, ".config"), "__run_num__", int64(n),
			"start_time", "", "duration", 0.0, "__id__", fmt.Sprint("app-part-", n))
		states = append(states, state)
		size += len(value.Pack(state)) + len(stateKey(state)) + len(time.TimeOnly+".000000")
	}
	return states
}

func stateKey(state *value.Map) string {
	return "file_|-" + state.Text("__id__") + "_|-" + state.Text("name") + "_|-managed"
}

// playHighstates stores and announces a job and its returns as a master does, as fast as it can.
// The simulator's own state runs would be the bottleneck.
func (b *bench) playHighstates(jid string) (bytes int, _ error) {
	load := value.NewMap("jid", jid, "tgt", "*", "tgt_type", "glob", "fun", "state.apply",
		"arg", []any{}, "user", "admin")
	if err := storeLoad(b.Master, load, b.Minions); err != nil {
		return 0, err
	}
	load.Set("minions", value.FromStrings(b.Minions))
	b.Sim.Fire("salt/job/"+jid+"/new", load)
	states := highstate()
	for n, minion := range b.Minions {
		results, started, retcode := value.NewMap(), time.Now(), int64(0)
		for _, state := range states {
			took := rand.N(50 * time.Millisecond)
			state.Set("duration", float64(took.Microseconds())/1000)
			state.Set("start_time", started.Format(time.TimeOnly+".000000"))
			results.Append(stateKey(state), state)
			started = started.Add(took)
		}
		states[0].Set("result", n%failingEvery != 0)
		if n%failingEvery == 0 {
			retcode = 2
		}
		ret := value.NewMap("return", results, "retcode", retcode, "success", retcode == 0)
		packed := value.Pack(ret)
		if err := storeFile(b.Master, jid, minion+"/return.p", packed); err != nil {
			return 0, err
		}
		fields := value.NewMap("cmd", "_return", "id", minion, "jid", jid, "fun", "state.apply", "fun_args", []any{},
			"out", "highstate")
		for name, v := range fields.All() {
			ret.Set(name, v)
		}
		b.Sim.Fire("salt/job/"+jid+"/ret/"+minion, ret)
		bytes += len(packed)
	}
	return bytes, nil
}

func (b *bench) measureHighstates(ctx context.Context, report *bench) error {
	pid, jid := b.Gateway.PID(), normalize.JIDAt(time.Now())
	before, idle := groupCPU(pid), groupMemory(pid)
	bytes, err := b.playHighstates(jid)
	if err != nil {
		return err
	}
	last := time.Now()
	indexed, err := b.awaitIndexed(ctx, jid)
	if err != nil {
		return err
	}
	cpu, peak, states := groupCPU(pid)-before, peakMemory(pid), len(highstate())
	page := func(query string, items int) *caller {
		return b.newCaller(b.V1.get("/jobs/"+jid+"/returns"+query, decoded(func(list api.ReturnList) bool {
			return len(list.Items) >= items && len(list.Items[0].States) == states
		})))
	}
	first, failed := page("", 1), page("?status=failed", len(b.Minions)/failingEvery)
	firstTook, firstErr := first.call(ctx)
	failedTook, failedErr := failed.call(ctx)
	if err := errors.Join(firstErr, failedErr, first.check(), failed.check()); err != nil {
		return err
	}
	backfillPeak, err := b.backfillHighstates(ctx, jid)
	if err != nil {
		return err
	}
	report.row(fmt.Sprint(len(b.Minions)), megabytes(float64(bytes)), duration(indexed.Sub(last)),
		duration(cpu), megabytes(idle), megabytes(peak),
		megabytes(folderSize(b.Gateway.DataDir)), duration(firstTook), duration(failedTook), megabytes(peakMemory(pid)),
		megabytes(backfillPeak),
		verdict("under "+megabytes(boundedMemory), max(peakMemory(pid), backfillPeak) < boundedMemory))
	return nil
}

// backfillHighstates gives the peak memory of another gateway, which finds the job in the cache.
func (b *bench) backfillHighstates(ctx context.Context, jid string) (float64, error) {
	g, err := b.StartGateway(ctx, lab.GatewayOptions{})
	if err != nil {
		return 0, err
	}
	defer g.Close()
	v1, _, err := logInToGateway(ctx, g)
	if err != nil {
		return 0, err
	}
	failing := len(b.Minions) / failingEvery
	read := b.newCaller(v1.get("/jobs/"+jid, decoded(func(job api.Job) bool {
		return job.Counts.Failed == failing && job.Counts.Succeeded == len(b.Minions)-failing &&
			job.Counts.Expected != nil
	})))
	_, read.err = read.call(ctx)
	return peakMemory(g.PID()), read.verdict()
}

// folderSize leaves out what cannot be read.
func folderSize(dir string) (bytes float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil {
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes
}
