package manual_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// terminal is a reader's bash on the host of a lab's master, with an empty home folder.
type terminal struct {
	master *lab.Master
	shell  *lab.Daemon
	keys   io.Writer
	home   string
	// address is where the page's own saltgate listens, if it starts one.
	address string
	// url stands in for http://127.0.0.1:8000: the shared demo, until the page starts a saltgate.
	url       string
	databases map[string]string
	typed     int
}

func openTerminal(t *testing.T, demo *lab.Gateway, onSalt bool) *terminal {
	t.Helper()
	binary, err := lab.Binary()
	lab.Check(t, err)
	master, err := lab.StartMaster(t.Context(), lab.Options{Minions: 1, Simulator: !onSalt, SaltAPI: onSalt})
	lab.Check(t, err)
	t.Cleanup(master.Close)
	term := &terminal{
		master: master, home: master.Path("home"), address: fmt.Sprint("127.0.0.1:", lab.FreePort()),
		url: demo.URL, databases: map[string]string{},
	}
	// With this, curl fails on an HTTP error.
	lab.Check(t, master.WriteFile("home/.curlrc", "fail-with-body\n"))
	bash := exec.Command("bash", "-u", "-o", "pipefail")
	bash.Dir = term.home
	bash.Env = []string{
		"PATH=" + strings.Join([]string{filepath.Dir(binary), os.Getenv("SALT_BIN"), os.Getenv("PATH")}, ":"),
		"HOME=" + term.home, "CHECKOUT=" + checkout, "GORACE=atexit_sleep_ms=0", "SALT_CONFIG_DIR=" + master.ConfigDir,
		"SALTGATE_MASTER_CONFIG=" + master.ConfigDir, "SALTGATE_DATA_DIR=" + master.Path("data"),
		"SALTGATE_LISTEN=" + term.address, "SALTGATE_URL=" + demo.URL, "TMPDIR=" + master.Root,
	}
	term.keys, err = bash.StdinPipe()
	lab.Check(t, err)
	term.shell = lab.StartDaemon(t, bash)
	return term
}

// standIns pairs what pages write with what the test has in its place.
func (term *terminal) standIns() []string {
	return []string{
		"http://127.0.0.1:8000", term.url,
		"127.0.0.1:8001", term.address,
		"https://salt.example.com:8000", term.master.APIURL,
		"/etc/salt/", term.master.ConfigDir + "/",
		"/srv/", term.master.Path("srv") + "/",
		"/var/lib/saltgate", term.master.Path("data"),
		"--upstream-user saltgate", "--upstream-user admin --upstream-eauth file",
		"SALTGATE_UPSTREAM_PASSWORD=PASSWORD", "SALTGATE_UPSTREAM_PASSWORD=admin",
	}
}

var databaseURL = regexp.MustCompile(`postgres://[^\s'"]+`)

// localize puts the stand-ins into a command, and ends the test if the command would reach beyond them.
func (term *terminal) localize(t *testing.T, command string) string {
	t.Helper()
	blanks := term.standIns()
	for i := 1; i < len(blanks); i += 2 {
		blanks[i] = "stand-in"
	}
	blanked := strings.NewReplacer(blanks...).Replace(command)
	if err := confined(t, databaseURL.ReplaceAllString(blanked, "stand-in")); err != nil {
		t.Fatalf("%s\n%v: change the example, or mark it <!-- not run: REASON -->", command, err)
	}
	replaced := strings.NewReplacer(term.standIns()...).Replace(command)
	return databaseURL.ReplaceAllStringFunc(replaced, func(url string) string {
		if term.databases[url] == "" {
			term.databases[url] = lab.PostgresURL(t)
		}
		return term.databases[url]
	})
}

// enter types a command, and waits for the next prompt. The command's output is in the file that it returns.
func (term *terminal) enter(t *testing.T, command string) (output string, status int) {
	t.Helper()
	term.typed++
	output = term.master.Path(fmt.Sprint("output", term.typed))
	const script = "(exit ${status-0}); { %s\n} >%s 2>&1 </dev/null; status=$?; echo $status >%[2]s.status\n"
	_, err := fmt.Fprintf(term.keys, script, command, output)
	lab.Check(t, err)
	var line []byte
	term.shell.Await(t, func() bool {
		line, _ = os.ReadFile(output + ".status") // It is not there yet while the command runs.
		return len(line) > 0
	})
	status, err = strconv.Atoi(strings.TrimSpace(string(line)))
	lab.Check(t, err)
	return output, status
}

// read gives a command's output so far, with the places that pages write.
func (term *terminal) read(t *testing.T, output string) string {
	t.Helper()
	printed, err := os.ReadFile(output)
	lab.Check(t, err)
	return strings.NewReplacer(
		term.url, "http://127.0.0.1:8000",
		term.master.Path("srv"), "/srv",
		term.master.Path("data"), "/var/lib/saltgate",
	).Replace(string(printed))
}

var startsServer = regexp.MustCompile(`\bsaltgate (serve|demo)\b`)

// run carries out a step. A command may fail only if the page shows what it prints.
func (term *terminal) run(t *testing.T, s step) {
	t.Helper()
	var output string
	var status int
	switch command := strings.TrimPrefix(s.command, "sudo "); {
	case command == "systemctl restart salt-master":
		lab.Check(t, term.master.Restart(t.Context()))
		return
	case command == "systemctl stop saltgate":
		term.stopServer(t)
		return
	case command == "systemctl start saltgate":
		output = term.startServer(t, "saltgate serve")
	case startsServer.MatchString(command):
		output = term.startServer(t, term.localize(t, s.command))
	case strings.HasPrefix(command, "curl -sN "):
		output = term.listen(t, s)
	default:
		output, status = term.enter(t, term.localize(t, s.command))
	}
	if printed := term.read(t, output); s.shown && !shows(s.output, printed) || status != 0 && s.output == "" {
		t.Errorf("$ %s\nended with status %d, and printed:\n%.3000s\nThe page shows:\n%s",
			s.command, status, printed, s.output)
	}
}

// startServer replaces the page's saltgate with another, and leaves that running once it is ready.
func (term *terminal) startServer(t *testing.T, command string) (output string) {
	t.Helper()
	term.stopServer(t)
	output, _ = term.enter(t, command+" & server=$!")
	term.url = "http://" + term.address
	lab.Eventually(t, command, func() bool {
		if _, ended := term.enter(t, `export SALTGATE_URL=`+term.url+`; kill -0 "$server"`); ended != 0 {
			t.Fatalf("$ %s\nended, and printed:\n%s", command, term.read(t, output))
		}
		return status(http.MethodGet, term.url+"/readyz") == http.StatusOK
	})
	return output
}

func (term *terminal) stopServer(t *testing.T) {
	t.Helper()
	_, status := term.enter(t, `if [[ -v server ]]; then kill "$server" && wait "$server" && unset server; fi`)
	if status != 0 {
		t.Errorf("saltgate stopped with status %d", status)
	}
}

// listen opens an event stream, and pings web1 until the stream has what the page shows.
func (term *terminal) listen(t *testing.T, s step) (output string) {
	t.Helper()
	output, _ = term.enter(t, term.localize(t, s.command)+" &")
	for tries := 0; tries < 100 && !shows(s.output, term.read(t, output)); tries++ {
		term.enter(t, "SALTGATE_TOKEN=$TOKEN saltgate run web1 test.ping")
	}
	return output
}

// status gives the status of an answer without a login, or 0 if there is none.
func status(method, url string) int {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return 0
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}
