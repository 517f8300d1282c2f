package faults_test

import (
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/internal/server"
)

// FuzzParameter reaches every parser of a read: cursors, event ids, times, filters, paths, ranges and ETags.
// The gateway runs in this process, so that the fuzzer sees what each input covers.
func FuzzParameter(f *testing.F) {
	m, err := lab.StartMaster(f.Context(), lab.Options{Simulator: true, Files: someFiles})
	lab.Check(f, err)
	f.Cleanup(m.Close)
	job, err := m.Sim.Salt(sim.Job{Tgt: "*", Fun: "state.apply"})
	lab.Check(f, err)
	settings := server.Settings{DataDir: m.Path("data")}
	settings.MasterConfig, settings.Listen = m.ConfigDir, "127.0.0.1:0"
	g, err := server.Open(f.Context(), settings, slog.New(slog.DiscardHandler))
	lab.Check(f, err)
	var serving sync.WaitGroup
	serving.Go(func() { _ = g.Serve(f.Context()) })
	f.Cleanup(serving.Wait)
	token := (&lab.Gateway{URL: g.URL()}).Login(f, "admin").Token

	reads := slices.DeleteFunc(documented(f), func(o operation) bool {
		return o.method != http.MethodGet || len(o.Parameters) == 0
	})
	for i, o := range reads {
		for j := range o.Parameters {
			f.Add(uint8(i), uint8(j), "MQ")
		}
	}
	f.Fuzz(func(t *testing.T, read, parameter uint8, text string) {
		o := reads[int(read)%len(reads)]
		p := o.Parameters[int(parameter)%len(o.Parameters)].Value
		path, query, headers := o.path, url.Values{}, []string{"Authorization: Bearer " + token}
		if path == "/files/content" {
			query.Set("path", "app/large.txt")
		}
		switch p.In {
		case openapi3.ParameterInPath:
			path = strings.Replace(path, "{"+p.Name+"}", url.PathEscape(text), 1)
		case openapi3.ParameterInQuery:
			query.Set(p.Name, text)
		default:
			headers = append(headers, p.Name+": "+strings.Map(printable, text))
		}
		path = strings.NewReplacer("{jid}", job.JID, "{minion}", "web1", "{id}", "web1").Replace(path)
		c := caller{&lab.Client{HTTP: http.DefaultClient}, t, g.URL()}
		a := c.try("GET /api/v1"+path+"?"+query.Encode(), "", headers...)
		if a.err != nil || a.Status == http.StatusInternalServerError {
			t.Errorf("%s with %s %.200q: %v", o, p.Name, text, a)
		}
	})
}
