package normalize_test

import (
	"fmt"
	"testing"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// BenchmarkHighstate follows a return of about 200 KB from the bus to the index, and from there to a page.
func BenchmarkHighstate(b *testing.B) {
	states := value.NewMap()
	for n := range int64(700) {
		id, path := fmt.Sprint("app-part-", n), fmt.Sprintf("/etc/app%d/conf.d/part%d.conf", n/20, n)
		states.Append("file_|-"+id+"_|-"+path+"_|-managed", value.NewMap(
			"changes", value.NewMap(), "comment", "File "+path+" is in the correct state", "name", path, "result", true,
			"__sls__", "app.config", "__run_num__", n, "start_time", "10:11:12.131415",
			"duration", float64(n)/7, "__id__", id))
	}
	tag := "salt/job/" + jid + "/ret/web1"
	event := value.Pack(value.NewMap(
		"id", "web1", "jid", jid, "fun", "state.apply", "fun_args", []any{}, "return", states, "retcode", 0))
	unpacked, _ := value.Unpack(event)
	data, _ := unpacked.(*value.Map)
	record, _ := normalize.FromEvent(tag, data)
	ret := record.Returns[0]
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"unpack", func() { _, _ = value.Unpack(event) }},
		{"scrub", func() { normalize.FromEvent(tag, data) }},
		{"judge", func() { normalize.Judge(record.Load, ret) }},
		{"hash", func() { ret.ResultHash() }},
		{"pack", func() { ret.Pack() }},
		{"describe", func() { normalize.Describe(record.Load, ret) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				step.run()
			}
		})
	}
}
