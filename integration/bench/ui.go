package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// saltGUIDir holds SaltGUI's index.html. It is no part of this project, so the suite exists only when it is named.
var saltGUIDir = os.Getenv("SALTGUI_DIR")

var _ = saltGUIDir != "" && register(suite{
	Name: "The web UI beside SaltGUI", Run: benchUI,
	Lab: &lab.Options{
		MasterConfig: "timeout: 60",
		Prepare: func(m *lab.Master) error {
			if err := fillJobCache(m, uiJobs); err != nil {
				return err
			}
			return serveSaltGUI(m)
		},
	},
})

const uiJobs = 200

// serveSaltGUI has salt-api serve it, as its manual says.
func serveSaltGUI(m *lab.Master) error {
	dir, err := filepath.Abs(saltGUIDir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, "index.html")); err != nil {
		return fmt.Errorf("SALTGUI_DIR: %w", err)
	}
	settings, err := os.ReadFile(m.Path("master/master"))
	if err != nil {
		return err
	}
	app := fmt.Sprintf("rest_cherrypy: {app: %q, static: %q, static_path: /static, ", dir+"/index.html", dir+"/static")
	return m.WriteFile("master/master", strings.Replace(string(settings), "rest_cherrypy: {", app, 1))
}

// uiResults is what web/bench/saltgui.bench.ts writes. Its times are milliseconds.
type uiResults struct {
	Cases []struct {
		Name       string
		Ours, Peer []float64
	}
	OurBytes, PeerBytes int
}

func benchUI(ctx context.Context, b *bench) error {
	results, err := driveBrowser(ctx, b)
	if err != nil {
		return err
	}
	for _, c := range results.Cases {
		b.record(c.Name, "SaltGUI", milliseconds(c.Ours), milliseconds(c.Peer), faster(2))
	}
	b.note("The lab has %d minions, and %d jobs before SaltGUI adds its own. "+
		"SaltGUI asks the minions for their grains; saltgate shows the master's cache.",
		len(b.Minions), uiJobs)
	b.note("A first load is %d kB on the wire for saltgate, and %d kB for SaltGUI.",
		results.OurBytes/1000, results.PeerBytes/1000)
	return nil
}

func driveBrowser(ctx context.Context, b *bench) (results uiResults, _ error) {
	var minion struct{ Grains struct{ OS string } }
	if err := b.V1.decode(ctx, http.MethodGet, "/minions/web1", "", &minion); err != nil {
		return results, err
	}
	file := b.Path("ui.json")
	browser := exec.CommandContext(ctx, "npx", "playwright", "test", "-c", "web/bench", "saltgui")
	browser.Env = append(os.Environ(), "SALTGATE_URL="+b.Gateway.URL, "SALTGUI_URL="+b.APIURL+"/app",
		fmt.Sprint("MINIONS=", len(b.Minions)), "OS="+minion.Grains.OS, "RESULTS="+file)
	if output, err := browser.CombinedOutput(); err != nil {
		return results, fmt.Errorf("%w: %s", err, output)
	}
	written, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(written, &results)
	}
	return results, err
}

func milliseconds(times []float64) (durations []time.Duration) {
	for _, ms := range times {
		durations = append(durations, time.Duration(ms*float64(time.Millisecond)))
	}
	return durations
}
