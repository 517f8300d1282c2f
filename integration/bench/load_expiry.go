package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	expiringJobs, expiringReturns = 64, 10_000
	expiryAim                     = 100 * time.Millisecond
)

// measureExpiry times job calls from when the master removes large jobs until the index has removed their returns.
func (b *bench) measureExpiry(ctx context.Context) error {
	if !b.wants("64 jobs expire") {
		return nil
	}
	gateway := lab.GatewayOptions{Args: []string{"--reconcile-every", "1s"}}
	sim, err := b.startSimulated(ctx, lab.Options{Minions: 1, Gateway: gateway})
	if err != nil {
		return err
	}
	defer sim.Close()
	sim.Gateway.Stop()
	folders, err := storeLargeJobs(sim.Master)
	if err != nil {
		return err
	}
	if err := sim.Gateway.Restart(ctx); err != nil {
		return err
	}
	if err := sim.awaitCurrent(ctx); err != nil {
		return err
	}
	kept, err := sim.playJob("test.ping", sim.Minions, true)
	if err != nil {
		return err
	}
	if err := sim.awaitJob(ctx, kept); err != nil {
		return err
	}

	start := time.Now()
	names := []string{"`GET /jobs`", "`GET /jobs/{jid}`", "`POST /jobs`: waiting for a minion"}
	calls, err := sim.sampleDuring(ctx, func(ctx context.Context) error { return sim.expire(ctx, folders) },
		sim.V1.get("/jobs?limit=10", contains(`"jid"`)),
		sim.V1.get("/jobs/"+kept, succeeded),
		sim.V1.post("/jobs", `{"wait": true, `+ping+`}`, succeeded))
	if err != nil {
		return err
	}
	b.row("Meanwhile", "Calls", "Median", "p99", "Slowest", "Aim")
	for i, f := range calls {
		b.row(names[i], fmt.Sprint(len(f.latencies)), duration(f.median()), duration(f.quantile(0.99)),
			duration(f.quantile(1)), verdict("under "+duration(expiryAim), f.quantile(1) < expiryAim))
	}
	b.note("%d jobs of %d returns left the index in %s.", expiringJobs, expiringReturns, duration(time.Since(start)))
	return nil
}

// storeLargeJobs writes the jobs into local_cache, and gives their folders.
// Their returns are hard links to one file, as the disk would otherwise need gigabytes of blocks for them.
func storeLargeJobs(m *lab.Master) (folders []string, _ error) {
	minions := make([]string, expiringReturns)
	for i := range minions {
		minions[i] = fmt.Sprint("host", i)
	}
	for i := range expiringJobs {
		jid := cachedJID(i)
		if err := storeLoad(m, loadOnAll(jid, "test.ping"), minions); err != nil {
			return nil, err
		}
		stored := value.Pack(value.NewMap("return", true, "retcode", 0, "success", true))
		if err := storeFile(m, jid, minions[0]+"/return.p", stored); err != nil {
			return nil, err
		}
		folder := jobFolder(m, jid)
		first := filepath.Join(folder, minions[0], "return.p")
		for _, minion := range minions[1:] {
			if err := os.Mkdir(filepath.Join(folder, minion), 0o700); err != nil {
				return nil, err
			}
			if err := os.Link(first, filepath.Join(folder, minion, "return.p")); err != nil {
				return nil, err
			}
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// expire takes jobs out of the job cache, and waits until the gateway's database has none of their returns.
func (b *bench) expire(ctx context.Context, folders []string) error {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(b.Gateway.DataDir, "saltgate.db")+"?mode=ro")
	if err != nil {
		return err
	}
	defer db.Close()
	indexed := func() (found bool, err error) {
		const query = `SELECT EXISTS (SELECT 1 FROM job_returns WHERE seq < $1)`
		err = db.QueryRowContext(ctx, query, cachedAt(expiringJobs).UnixNano()).Scan(&found)
		return found, err
	}
	if found, err := indexed(); err != nil || !found {
		return errors.Join(errors.New("the jobs were not indexed"), err)
	}
	for _, folder := range folders {
		// Removing so many files would take longer than what is measured.
		if err := os.Rename(folder, b.Path(filepath.Base(folder))); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(4 * b.patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if found, err := indexed(); err != nil || !found {
			return err
		}
	}
	return errors.New("the jobs did not expire")
}
