package returner_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/returner"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestALargeJobIsStreamedInParts(t *testing.T) {
	const large, small, megabytes = "20270102030405000001", "20270102030405000002", 20
	dir := t.TempDir()
	for jid, size := range map[string]int{large: 1 << 20, small: 1} {
		files, minions := value.NewMap(".load.p", value.NewMap("fun", "a.b", "tgt", "*", "tgt_type", "glob", "arg", []any{})), []string{"silent"}
		for i := range megabytes {
			minions = append(minions, fmt.Sprint("web", i))
			files.Set(minions[i+1]+"/return.p", value.NewMap("return", strings.Repeat("x", size), "retcode", 0))
		}
		files.Set(".minions.p", minions)
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
		for name, content := range files.Named() {
			path := filepath.Join(dir, "jobs", sum[:2], sum[2:], name)
			lab.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			lab.Check(t, os.WriteFile(path, value.Pack(content), 0o600))
		}
	}
	whole := map[string]normalize.Record{}
	lab.Check(t, returner.Stream(t.Context(), open(t, "cachedir: "+dir, nil), []string{small, large}, func(batch returner.Batch) error {
		for _, record := range batch.Records {
			if record.Load.JID == large && len(record.Returns) > megabytes/2 || batch.Unfinished != (record.Load.Minions == nil) {
				t.Errorf("a part has %d returns, and expects %q", len(record.Returns), record.Load.Minions)
			}
			whole[record.Load.JID] = record.Merge(whole[record.Load.JID])
		}
		return nil
	}))
	for _, jid := range []string{small, large} {
		if counts := whole[jid].Counts(); counts.Succeeded != megabytes || normalize.JobStatus(counts) != api.JobIncomplete {
			t.Errorf("%s has %+v", jid, counts)
		}
	}
}
