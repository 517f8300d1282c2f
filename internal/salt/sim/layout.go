package sim

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxSocketPath is the longest path that a Unix socket can have on both Linux and macOS.
const maxSocketPath = 103

const (
	publishSocket = "master_event_pub.ipc"
	pullSocket    = "master_event_pull.ipc"
)

const defaultConfig = `root_dir: %q
user: root
id: lab-master
interface: 127.0.0.1
ret_port: %d
file_roots: {base: [%q]}
pillar_roots: {base: [%q]}
nodegroups: {webs: 'web*', prod-db: 'G@role:db and G@env:prod'}
netapi_enable_clients: [local, local_async, local_batch, local_subset, runner, runner_async, wheel, wheel_async]
external_auth:
  file:
    ^filename: %q
    admin: ['.*', '@runner', '@wheel', '@jobs']
    webops: [{'web*': ['test.*', 'grains.*']}]
    viewer: ['@jobs']
`

// writeConfig writes the extra settings, and the main file unless there is one.
func (m *Master) writeConfig(extra string) error {
	if extra != "" {
		if err := writeFile(filepath.Join(m.ConfigDir(), "master.d", "sim.conf"), []byte(extra)); err != nil {
			return err
		}
	}
	main := filepath.Join(m.ConfigDir(), "master")
	if _, err := os.Stat(main); err == nil {
		return nil
	}
	root, err := m.shortRoot()
	if err != nil {
		return err
	}
	m.reserved, err = new(net.ListenConfig).Listen(m.life, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address, _ := m.reserved.Addr().(*net.TCPAddr)
	states := filepath.Join(m.dir, "srv/salt")
	pillars := filepath.Join(m.dir, "srv/pillar")
	users := filepath.Join(m.dir, "users")
	return errors.Join(
		os.MkdirAll(states, 0o700),
		os.MkdirAll(pillars, 0o700),
		writeFile(users, []byte("admin:admin\nwebops:webops\nviewer:viewer\n")),
		writeFile(main, fmt.Appendf(nil, defaultConfig, root, address.Port, states, pillars, users)))
}

// shortRoot gives root_dir. Where the folder's path leaves no room for a socket's name,
// that is a link to it in a short temporary folder.
func (m *Master) shortRoot() (root string, err error) {
	if len(filepath.Join(m.ConfigDir(), "var/run/salt/master", pullSocket)) <= maxSocketPath {
		return m.ConfigDir(), nil
	}
	m.linkDir, err = os.MkdirTemp("/tmp", "saltgate-sim-")
	if err != nil {
		return "", err
	}
	root = filepath.Join(m.linkDir, "master")
	return root, os.Symlink(m.ConfigDir(), root)
}

// configure reads the configuration, and makes what a master makes when it starts.
func (m *Master) configure() error {
	conf, err := config.Load(m.ConfigDir())
	if err != nil {
		return err
	}
	m.conf.Store(conf)
	errs := []error{
		writeFile(m.path("cachedir", "."+m.opts().Text("user")+"_key"), []byte(m.rootKey)),
		writeFile(m.path("pki_dir", "master.pub"), pretendKey()),
	}
	for _, dir := range []string{m.path("sock_dir"), m.path("token_dir"), m.path("cachedir", "jobs")} {
		errs = append(errs, os.MkdirAll(dir, 0o700))
	}
	for _, state := range keyStates {
		errs = append(errs, os.MkdirAll(m.path("pki_dir", string(state)), 0o700))
	}
	return errors.Join(errs...)
}

func (m *Master) opts() *value.Map { return m.conf.Load().Opts }

// reportSettings gives what normalize.SettingsTemplate does, except that it masks no option of an eauth.
func (m *Master) reportSettings(plain []string) string {
	report := value.NewMap("external_auth", m.opts().Get("external_auth"))
	for _, name := range plain {
		if v, set := m.opts().Lookup(name); set {
			report.Set(name, v)
		}
	}
	return normalize.PrivatePrefix + string(value.JSON(report))
}

// path gives a path below the folder that a setting names.
func (m *Master) path(setting string, below ...string) string {
	return filepath.Join(append([]string{m.opts().Text(setting)}, below...)...)
}

// The banks of the master's cache that hold the minions' data.
const (
	grainsBank = "grains"
	pillarBank = "pillar"
)

// bankPath gives the file of a key in a bank of the master's cache.
func (m *Master) bankPath(bank, key string) string { return m.path("cachedir", bank, key+".p") }

// number gives a numeric setting.
func (m *Master) number(setting string, fallback float64) float64 {
	if n, ok := value.Number(m.opts().Get(setting)); ok {
		return n
	}
	return fallback
}

// writeFile replaces a file in one step, as Salt does, so that no reader sees half of it.
func writeFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temporary := filepath.Join(dir, ".___atomic_write"+randomHex(4))
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// writeInPlace is for the start and the past, which have no readers. It takes a fraction of the time: a file system
// flushes a file that replaces another, or that was emptied first.
func writeInPlace(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if info, statErr := file.Stat(); statErr == nil && info.Size() > int64(len(data)) {
		err = errors.Join(err, file.Truncate(int64(len(data))))
	}
	return errors.Join(err, file.Close())
}

// writeOrLog writes a file for which, as in Salt, a failure is logged and stops nothing.
func (c *clock) writeOrLog(path string, data []byte) {
	write := writeFile
	if c.isPast() {
		write = writeInPlace
	}
	if err := write(path, data); err != nil {
		slog.Warn("the simulated master cannot write a file", "error", err)
	}
}

// readPacked gives the msgpack value of a file, or nil.
func readPacked(path string) any {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	v, _ := value.Unpack(data)
	return v
}

func readMap(path string) *value.Map {
	m, _ := readPacked(path).(*value.Map)
	return m
}

// isName reports whether text can be the name of one visible file.
func isName(text string) bool {
	return text != "" && text[0] != '.' && filepath.Base(text) == text && text != "/"
}

func randomHex(bytes int) string {
	b := make([]byte, bytes)
	rand.Read(b)
	return hex.EncodeToString(b)
}
