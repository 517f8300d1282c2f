package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/saltgate/saltgate/extension"
	"github.com/saltgate/saltgate/integration/lab"
)

// Only web1 loads the extension, so db1 has Salt's own cp.
var _ = register(suite{Name: "Extension", Run: benchExtension, Lab: &lab.Options{
	Minions: 2,
	MasterConfig: "module_dirs: [$ROOT/ext]\nfileserver_backend: [roots, saltgate]\n" +
		"file_roots: {__env__: [$ROOT/trees/__env__]}",
	Files: map[string]string{"web1/minion.d/extension.conf": "module_dirs: [$ROOT/ext]"},
	Prepare: func(m *lab.Master) error {
		_, err := extension.Install(m.Path("ext"), false)
		return err
	},
}})

const filesInFolder = 100

func benchExtension(ctx context.Context, b *bench) error {
	files := 1000
	if b.Large {
		files = 5000
	}
	return errors.Join(benchRefresh(ctx, b, files), countRecurseRequests(ctx, b, fmt.Sprint("n", files)))
}

// timedRefresh times cp.cache_master inside a minion's own process, which leaves
// out its start. It prints the number of files and the seconds of each run.
const timedRefresh = `
import json, sys, time, salt.client, salt.config
config, saltenv, runs = sys.argv[1:]
cache_master = salt.client.Caller(mopts=salt.config.minion_config(config)).sminion.functions["cp.cache_master"]
results = []
for _ in range(int(runs)):
    start = time.perf_counter()
    paths = cache_master(saltenv)
    results.append({"seconds": time.perf_counter() - start, "files": sum(map(bool, paths))})
print(json.dumps(results))
`

func benchRefresh(ctx context.Context, b *bench, count int) error {
	saltenv := fmt.Sprint("n", count)
	// The minions start with a full cache, which saves minutes of downloads.
	for _, root := range []string{"trees", "web1/var/cache/salt/minion/files", "db1/var/cache/salt/minion/files"} {
		for i := range count {
			path := fmt.Sprintf("%s/%s/d%03d/f%d.conf", root, saltenv, i/filesInFolder, i)
			if err := b.WriteFile(path, strings.Repeat(fmt.Sprintf("setting_%06d = value\n", i), 90)); err != nil {
				return err
			}
		}
	}
	// The first run of each side fills the master's hash cache and is not counted.
	peer, err := timeRefreshes(ctx, b, "db1", saltenv, count, 1)
	if err != nil {
		return err
	}
	ours, err := timeRefreshes(ctx, b, "web1", saltenv, count, 5)
	if err != nil {
		return err
	}
	b.record(fmt.Sprintf("`cp.cache_master`, %d unchanged files", count), "stock Salt", ours, peer, faster(10))
	return nil
}

func timeRefreshes(ctx context.Context, b *bench, minion, saltenv string, count, runs int) ([]time.Duration, error) {
	out, err := b.Python(ctx, timedRefresh, b.Path(minion+"/minion"), saltenv, fmt.Sprint(runs+1))
	if err != nil {
		return nil, err
	}
	var results []struct {
		Seconds float64
		Files   int
	}
	if err := json.Unmarshal(out, &results); err != nil {
		return nil, err
	}
	var times []time.Duration
	for _, result := range results[1:] {
		if result.Files != count {
			return nil, fmt.Errorf("%s cached %d of %d files", minion, result.Files, count)
		}
		times = append(times, time.Duration(result.Seconds*float64(time.Second)))
	}
	return times, nil
}

func countRecurseRequests(ctx context.Context, b *bench, saltenv string) error {
	requests := map[string]int{}
	for _, minion := range b.Minions {
		dest := b.Path(minion + "/out")
		args := []string{"state.single", "file.recurse", dest, "source=salt://d000?saltenv=" + saltenv}
		if _, err := b.SaltCall(ctx, minion, args...); err != nil {
			return err
		}
		out, counts, err := b.CountRequests(ctx, minion, args...)
		copies, readErr := os.ReadDir(dest)
		if err := errors.Join(err, readErr, contains(`"changes": {}`)(out)); err != nil {
			return err
		}
		if len(copies) != filesInFolder {
			return fmt.Errorf("%s copied %d of %d files", minion, len(copies), filesInFolder)
		}
		requests[minion] = counts["_file_find"] + counts["_file_hash"] + counts["_serve_file"]
	}
	b.note("Requests for the %d files of an unchanged `file.recurse`: "+
		"%d with the extension (the aim is 1), %d in stock Salt.",
		filesInFolder, requests["web1"], requests["db1"])
	return nil
}
