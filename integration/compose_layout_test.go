package integration_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

// composition runs docker-compose.yml without containers. Each service gets its own command and files, in which
// the compose network becomes one on loopback, and each mount a folder of the test's.
type composition struct {
	t        *testing.T
	services types.Services
	root     string
	// network is the first three numbers of an address, with their dots.
	network string
	// everywhere are the replacements, old and new, that hold for all services.
	everywhere []string
}

const composeNetwork = "172.29.83."

func newComposition(t *testing.T) *composition {
	// This is the library with which Docker Compose reads the file.
	options, err := cli.NewProjectOptions([]string{"../docker-compose.yml"}, cli.WithProfiles([]string{"salt"}))
	lab.Check(t, err)
	file, err := options.LoadProject(t.Context())
	lab.Check(t, err)
	account, err := user.Current()
	lab.Check(t, err)
	c := &composition{
		t: t, services: file.Services, root: lab.ShortTempDir(t),
		network: fmt.Sprintf("127.%d.%d.", 1+rand.N(250), rand.N(250)),
	}
	// On loopback, the balancer's connections come from 127.0.0.1.
	c.everywhere = []string{
		c.services["balancer"].Networks["salt"].Ipv4Address, "127.0.0.1",
		composeNetwork, c.network,
		"user: salt", "user: " + account.Username,
	}
	return c
}

func (c *composition) address(name string) string {
	if network := c.services[name].Networks["salt"]; network != nil && network.Ipv4Address != "" {
		return strings.Replace(network.Ipv4Address, composeNetwork, c.network, 1)
	}
	return c.network + "200"
}

// layOut makes a service's mounts, and gives what turns its text into this host's.
func (c *composition) layOut(name string) *strings.Replacer {
	service := c.services[name]
	pairs := append([]string{"0.0.0.0", c.address(name)}, c.everywhere...)
	mount := func(target, folder string) {
		pairs = append(pairs, target, filepath.Join(c.root, folder))
		lab.Check(c.t, os.MkdirAll(filepath.Dir(filepath.Join(c.root, folder)), 0o700))
	}
	for _, tmpfs := range service.Tmpfs {
		mount(strings.Split(tmpfs, ":")[0], name+"/tmp")
		lab.Check(c.t, os.MkdirAll(filepath.Join(c.root, name, "tmp"), 0o700))
	}
	for _, v := range service.Volumes {
		sources := map[string]string{"bind": filepath.Join(name, filepath.Base(v.Source)), "volume": "v/" + v.Source}
		mount(v.Target, sources[v.Type])
	}
	local := strings.NewReplacer(pairs...)
	for _, v := range service.Volumes {
		if v.Type == "bind" {
			lab.Check(c.t, copyReplacing(local, v.Source, local.Replace(v.Target)))
		}
	}
	return local
}

func copyReplacing(r *strings.Replacer, from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		copied := to + strings.TrimPrefix(path, from)
		if entry.IsDir() {
			return os.MkdirAll(copied, 0o700)
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return os.WriteFile(copied, []byte(r.Replace(string(text))), 0o600)
	})
}

// start runs a service's command, or else the image's. If program is empty, the first word names it.
func (c *composition) start(name, program string, more ...string) *lab.Daemon {
	words, local := []string(slices.Clone(c.services[name].Command)), c.layOut(name)
	if words == nil {
		image := regexp.MustCompile(`(?m)^CMD (.*)`).FindStringSubmatch(lab.Run(c.t, "..", "cat", "Dockerfile"))
		lab.Check(c.t, json.Unmarshal([]byte(image[1]), &words))
	}
	for i := range words {
		words[i] = local.Replace(words[i])
	}
	if program == "" {
		program, words = lab.Tool(words[0]), words[1:]
		if strings.HasPrefix(program, "salt-") {
			program = filepath.Join(os.Getenv("SALT_BIN"), program)
		}
	}
	cmd := exec.Command(program, append(words, more...)...)
	cmd.Dir = c.root
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.root, "TMPDIR=" + c.root, "LANG=C.UTF-8"}
	return lab.StartDaemon(c.t, cmd)
}

func awaitOutput(t *testing.T, d *lab.Daemon, text string) {
	t.Helper()
	d.Await(t, func() bool { return strings.Contains(d.Output(), text) })
}

// startStores does for PostgreSQL what its image does with the service's variables.
func (c *composition) startStores() {
	redisPort := fmt.Sprint(lab.FreePort())
	postgres := lab.StartStore(c.t, "postgres")
	e := c.services["postgres"].Environment
	awaitOutput(c.t, c.start("redis", "", "--bind", "127.0.0.1", "--port", redisPort), "Ready to accept")
	execSQL(c.t, "pgx", fmt.Sprintf("postgres://admin@127.0.0.1:%d/postgres", postgres.Port),
		fmt.Sprintf("CREATE USER %s PASSWORD '%s'", *e["POSTGRES_USER"], *e["POSTGRES_PASSWORD"]),
		fmt.Sprintf("CREATE DATABASE %s OWNER %s", *e["POSTGRES_DB"], *e["POSTGRES_USER"]))
	c.everywhere = append(c.everywhere, "@redis:6379", "@127.0.0.1:"+redisPort, "@postgres:5432",
		fmt.Sprint("@127.0.0.1:", postgres.Port))
}

// startSalt runs the master and its minions, or the simulator on the master's files. It gives what stops the master.
func (c *composition) startSalt() (stop func()) {
	if !lab.RealSalt() {
		// The simulator listens on 127.0.0.1 alone.
		masterInterface := "interface: " + c.services["master"].Networks["salt"].Ipv4Address
		c.everywhere = append(c.everywhere, masterInterface,
			fmt.Sprint("interface: 127.0.0.1\nret_port: ", lab.FreePort()))
		c.layOut("master")
		master, err := sim.Start(c.t.Context(), sim.Options{
			Dir: filepath.Join(c.root, "master"), Minions: sim.LabFleet(2),
		})
		lab.Check(c.t, err)
		c.t.Cleanup(master.Close)
		return master.Stop
	}
	master := c.start("master", "")
	minions := []*lab.Daemon{c.start("web1", "", "--log-level=info"), c.start("db1", "", "--log-level=info")}
	for _, minion := range minions {
		awaitOutput(c.t, minion, "Minion is ready to receive requests!")
	}
	return master.Kill
}
