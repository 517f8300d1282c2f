package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/cli/lint"
	"github.com/saltgate/saltgate/internal/platform/settings"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/server"
)

// readers holds the values of the marker "read by". Each gives a block's text to the code that would read it.
var readers = map[string]func(t *testing.T, text string){
	"settings":   readSettings,
	"master":     readMasterConfig,
	"top file":   readTopFile,
	"Go":         runGo,
	"returner":   readReturner,
	"Prometheus": readPrometheusConfig,
	"systemd":    readUnitOverride,
	"Redis":      runRedisCommand,
}

func feed(t *testing.T, b block) {
	t.Helper()
	read := readers[b.markers["read by"]]
	if read == nil {
		t.Fatalf("%s: there is no reader %q", b.place, b.markers["read by"])
	}
	read(t, b.text)
}

func save(t *testing.T, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	lab.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// readSettings only parses, as the servers that an example names do not exist.
func readSettings(t *testing.T, text string) {
	var commands struct {
		Serve struct {
			Config          kong.ConfigFlag
			server.Settings `embed:""`
		} `cmd:""`
	}
	parser := kong.Must(&commands, kong.Configuration(settings.ReadFile))
	_, err := parser.Parse([]string{"serve", "--config", save(t, "saltgate.yaml", text)})
	lab.Check(t, err)
}

var settingName = regexp.MustCompile(`(?m)^ {0,2}(\w+_\w+):`)

// readMasterConfig also looks the names up, as a master takes any.
func readMasterConfig(t *testing.T, text string) {
	_, err := config.Load(filepath.Dir(save(t, "master", text)))
	lab.Check(t, err)
	for _, name := range settingName.FindAllStringSubmatch(text, -1) {
		if !knownWord(t, name[1]) {
			t.Errorf("there is no setting %s", name[1])
		}
	}
}

func readTopFile(t *testing.T, text string) {
	report, err := lint.Run([]string{save(t, "top.sls", text)}, lint.Options{})
	if err != nil || len(report.Findings) > 0 {
		t.Errorf("lint gave %v, %v", report.Findings, err)
	}
}

// runGo runs a program against the demo, and compares what it prints with its comment "// Prints: TEXT".
func runGo(t *testing.T, text string) {
	program := save(t, "main.go", strings.ReplaceAll(text, "http://127.0.0.1:8000", demo(t).URL))
	_, rest, _ := strings.Cut(text, "// Prints: ")
	want, _, _ := strings.Cut(rest, "\n")
	got := lab.Run(t, checkout, "env", "TOKEN="+demo(t).Login(t, "admin").Token, "go", "run", program)
	if !shows(want, got) {
		t.Errorf("it printed %q, not %q", got, want)
	}
}

const sameAsTheHelper = `
import sys
sys.path.insert(0, sys.argv[1])
import saltgate_jobs as helper
exec(sys.argv[2])
[jid] = get_jids()
assert helper.get_load(get_load(jid)) == get_load(jid), helper.get_load(get_load(jid))
assert helper.get_jids({jid: get_load(jid)}) == get_jids(), helper.get_jids({jid: get_load(jid)})
assert helper.get_jid(get_jid(jid)) == get_jid(jid), helper.get_jid(get_jid(jid))
`

// readReturner compares a returner's three answers with those of the extension's helper. It needs Salt.
func readReturner(t *testing.T, text string) {
	python := lab.SaltPython(t.Context(), "-B", "-c", sameAsTheHelper, filepath.Join(checkout, "extension/salt/_utils"),
		text)
	if printed, err := python.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, printed)
	}
}

func readPrometheusConfig(t *testing.T, text string) {
	text = strings.ReplaceAll(text, "/usr/share/saltgate", filepath.Join(checkout, "packaging"))
	lab.Run(t, ".", lab.Tool("promtool"), "check", "config", save(t, "prometheus.yml", text))
}

func readUnitOverride(t *testing.T, text string) {
	binary, err := lab.Binary()
	lab.Check(t, err)
	unit := strings.ReplaceAll(readFile(t, "packaging/saltgate.service")+text, "/usr/bin/saltgate", binary)
	saved := save(t, "saltgate.service", unit)
	printed, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", saved).CombinedOutput()
	if err != nil || strings.Contains(string(printed), "saltgate") {
		t.Errorf("%v: %s", err, printed)
	}
}

// runRedisCommand makes the user that the command describes, and has a replica run a job as that user.
func runRedisCommand(t *testing.T, text string) {
	redis := lab.StartRedis(t)
	var command []any
	for word := range strings.FieldsSeq(text) {
		command = append(command, word)
	}
	lab.Check(t, redis.Client.Do(t.Context(), command...).Err())
	l := lab.Start(t, lab.Options{Minions: 1, Simulator: true, Gateway: lab.GatewayOptions{
		Args: []string{
			"--redis", "redis://saltgate:PASSWORD@" + redis.Address, "--database", lab.PostgresURL(t),
			"--secret-file", save(t, "secret", strings.Repeat("0123456789abcdef", 4)),
		},
	}})
	job := l.Login(t, "admin").Do("POST", "/api/v1/jobs",
		`{"tgt": "web1", "fun": "test.ping", "wait": true}`, "Idempotency-Key: 1")
	refused := redis.Client.ACLLog(t.Context(), 1).Val()
	if len(refused) > 0 || !strings.Contains(string(job.Body), `"status":"succeeded"`) {
		t.Errorf("the job is %s, and Redis refused %+v", job.Body, refused)
	}
}
