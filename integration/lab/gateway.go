package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/platform/servertest"
)

// GatewayOptions describes a run of saltgate serve. In Args and Env, $ROOT
// stands for the lab's folder.
type GatewayOptions struct {
	// Proxy goes through the lab's salt-api (--upstream) in place of the native
	// link, with admin as its own account. It needs real Salt.
	Proxy bool
	// Args are further flags.
	Args []string
	// Env holds further variables, as NAME=value.
	Env []string
	// Unready waits only until the port is open, not until /readyz answers 200
	// over plain HTTP: for a master that is down, and for TLS.
	Unready bool
}

// Gateway is a running saltgate binary.
type Gateway struct {
	// URL is http://127.0.0.1:PORT. It stays the same over restarts.
	URL string
	// DataDir is the gateway's data folder.
	DataDir string

	command   func(ctx context.Context, args ...string) (*exec.Cmd, error)
	address   string
	args, env []string
	unready   bool
	logPath   string
	process   *servertest.Process
	remove    func()
}

// StartGateway runs saltgate serve in front of the master, with a port and a
// data folder of its own. The context bounds the start only.
func (m *Master) StartGateway(ctx context.Context, opts GatewayOptions) (*Gateway, error) {
	g, err := newGateway()
	if err != nil {
		return nil, err
	}
	g.unready = opts.Unready
	g.args = []string{"serve", "--listen", g.address, "--data-dir", g.DataDir}
	if opts.Proxy {
		g.args = append(g.args, "--upstream", m.APIURL, "--upstream-user", "admin", "--upstream-eauth", "file")
		g.env = []string{"SALTGATE_UPSTREAM_PASSWORD=admin"}
	} else {
		g.args = append(g.args, "--master-config", m.ConfigDir)
	}
	database, err := databaseEnv(ctx)
	if err != nil {
		return nil, err
	}
	g.env = append(g.env, database...)
	for _, arg := range opts.Args {
		g.args = append(g.args, m.expand(arg))
	}
	for _, variable := range opts.Env {
		g.env = append(g.env, m.expand(variable))
	}
	return g.firstStart(ctx)
}

// StartDemo runs saltgate demo with the given further flags.
func StartDemo(ctx context.Context, args ...string) (*Gateway, error) {
	g, err := newGateway()
	if err != nil {
		return nil, err
	}
	g.args = append([]string{"demo", "--listen", g.address}, args...)
	g.env = []string{"TMPDIR=" + filepath.Dir(g.logPath)} // A demo that is killed leaves its folder behind.
	return g.firstStart(ctx)
}

// StartInstalledDemo runs the demo of another binary, in an empty folder and
// with an empty environment.
func StartInstalledDemo(ctx context.Context, binary string) (*Gateway, error) {
	g, err := newGateway()
	if err != nil {
		return nil, err
	}
	g.args = []string{"demo", "--listen", g.address}
	g.command = func(ctx context.Context, args ...string) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Dir, cmd.Env = filepath.Dir(g.logPath), []string{}
		return cmd, nil
	}
	return g.firstStart(ctx)
}

func newGateway() (*Gateway, error) {
	dir, remove, err := servertest.TempDir()
	if err != nil {
		return nil, err
	}
	address := servertest.Loopback(FreePort())
	return &Gateway{
		URL: "http://" + address, DataDir: filepath.Join(dir, "data"),
		command: Saltgate, address: address, logPath: filepath.Join(dir, "saltgate.log"), remove: remove,
	}, nil
}

func (g *Gateway) firstStart(ctx context.Context) (*Gateway, error) {
	if err := g.Restart(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Restart stops the gateway if it runs, and starts it on the same port and data.
func (g *Gateway) Restart(ctx context.Context) error {
	if g.process != nil {
		g.process.Stop()
	}
	cmd, err := g.command(context.WithoutCancel(ctx), g.args...)
	if err != nil {
		return err
	}
	cmd.Env = append(cmd.Env, g.env...)
	g.process, err = servertest.StartProcess(g.logPath, cmd)
	if err != nil {
		return err
	}
	var checks string
	err = g.process.Await(ctx, "saltgate "+strings.Join(g.args, " "), func() (ready bool) {
		if g.unready {
			return servertest.Accepts(g.address)
		}
		ready, checks = g.readiness()
		return ready
	})
	if err != nil && checks != "" {
		return fmt.Errorf("/readyz says %s: %w", checks, err)
	}
	return err
}

// Ready reports whether /readyz answers 200.
func (g *Gateway) Ready() bool {
	ready, _ := g.readiness()
	return ready
}

func (g *Gateway) readiness() (ready bool, body string) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(g.URL + "/readyz")
	if err != nil {
		return false, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // What was cut short says no more than the status.
	return response.StatusCode == http.StatusOK, string(text)
}

// Stop sends SIGTERM, waits, and returns the exit status: -1 if the gateway had
// to be killed.
func (g *Gateway) Stop() int {
	g.process.Stop()
	return g.process.ExitCode()
}

// Kill ends the gateway with SIGKILL, as a crash would.
func (g *Gateway) Kill() { g.process.Kill() }

// PID returns the id of the gateway's process, which also leads its group.
func (g *Gateway) PID() int { return g.process.PID() }

// Log returns all that the gateway has printed, over all of its restarts.
func (g *Gateway) Log() string { return servertest.ReadText(g.logPath) }

// Close ends the gateway and removes its data.
func (g *Gateway) Close() {
	if g.process != nil {
		g.process.Kill()
	}
	g.remove()
}

// databaseEnv gives a new gateway a database of its own, if OnPostgres. Its flags and other variables go before that.
func databaseEnv(ctx context.Context) ([]string, error) {
	if !OnPostgres() {
		return nil, nil
	}
	url, err := NewPostgresURL(ctx)
	return []string{"SALTGATE_DATABASE=" + url}, err
}
