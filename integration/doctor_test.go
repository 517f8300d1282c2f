package integration_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/certs/certstest"
)

// patient is a master that doctor is run on. What is wrong with it is really broken, and then put right.
type patient struct {
	*lab.Master
	t *testing.T
	// link are the flags that reach the master, and wrapper is a command that runs doctor.
	link, wrapper []string
}

func newPatient(t *testing.T, opts lab.Options) *patient {
	t.Helper()
	opts.Files = map[string]string{
		"srv/salt/top.sls": "{}",
		"secret":           strings.Repeat("0123", 16),
		"other":            strings.Repeat("4567", 16),
	}
	m, err := lab.StartMaster(t.Context(), opts)
	lab.Check(t, err)
	t.Cleanup(m.Close)
	return &patient{Master: m, t: t, link: []string{"--master-config", m.ConfigDir}}
}

// finds runs doctor, and wants its warnings and problems to be these and no others, each with a way to mend it.
// Each is a regular expression for "LEVEL CHECK TEXT to mend: MEND". In the flags, $ROOT is the lab's folder.
func (p *patient) finds(flags string, want ...string) string {
	p.t.Helper()
	flags = strings.ReplaceAll("--listen=127.0.0.1:0 --data-dir=$ROOT/data "+flags, "$ROOT", p.Root)
	command, err := lab.Saltgate(p.t.Context(), slices.Concat([]string{"doctor"}, p.link, strings.Fields(flags))...)
	lab.Check(p.t, err)
	words := slices.Concat(p.wrapper, command.Args)
	wrapped := exec.CommandContext(p.t.Context(), words[0], words[1:]...)
	wrapped.Env = command.Env
	output, _ := wrapped.CombinedOutput()
	printed := regexp.MustCompile(`\n? +`).ReplaceAllString(string(output), " ")
	found := regexp.MustCompile(`(?m)^(warning|problem) .*`).FindAllString(printed, -1)
	matches := slices.EqualFunc(found, want, func(line, pattern string) bool {
		return regexp.MustCompile("^"+pattern).MatchString(line) && strings.Contains(line, " to mend: ")
	})
	failing := slices.ContainsFunc(want, func(w string) bool { return strings.HasPrefix(w, "problem") })
	status := wrapped.ProcessState.ExitCode()
	if !matches || (status == 1) != failing ||
		!strings.Contains(printed, "\nproblems: ") || strings.Contains(printed, "hunter2") {
		p.t.Errorf("doctor %s: want %q, got status %d and\n%s", flags, want, status, output)
	}
	return printed
}

func TestDoctorFindsMistakesInTheMastersConfiguration(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{Minions: lab.NoMinions})
	if printed := p.finds(""); !regexp.MustCompile(`ok master Salt 300\d\.\d+ answers`).MatchString(printed) {
		t.Error(printed)
	}
	// The simulator answers for any backend, and real Salt only for those that it started with.
	unreadBackend := "warning files .*hgfs have no size, time or ETag.* to mend: .*saltgate extension install"
	if lab.RealSalt() {
		unreadBackend = "warning files .*hgfs offers no environment"
	}
	// Most of these share a run, as each asks the master for its version.
	for config, want := range map[string][]string{
		"netapi_enable_clients: []\nexternal_auth: {}\njob_cache: False\n" +
			"file_roots: {base: [$ROOT/gone]}\nrest_cherrypy: {max_request_body_size: big}": {
			"problem clients .*every job is refused to mend: Set netapi_enable_clients",
			"problem eauth .*nobody can log in",
			"warning job cache .*job_cache is off", "warning job cache .*Some returns",
			"warning files .*base has no file", "problem settings .*max_request_body_size",
		},
		"netapi_enable_clients: [local, local_async, runner, weel]\ngitfs_remotes: [file://$ROOT/repo]\n" +
			"eauth_tokens: rediscluster\neauth_tokens.cache_driver: rediscluster\n" +
			"external_auth: {ldpa: {ann: ['.*']}, auto: {bob: '.*'}, " +
			"file: {^filename: $ROOT/gone}, sharedsecret: {ann: ['.*']}}": {
			`warning clients .*"weel"`, "warning clients .*lacks local_batch, so no rollout .*to mend: .*local_batch",
			"warning clients .*lacks runner_async",
			"warning clients .*lacks wheel, ", "warning clients .*lacks wheel_async",
			`warning eauth .*"ldpa" is neither`, "warning eauth .*any password",
			"warning eauth .*bob .* not a list",
			"problem eauth .*/gone, which does not exist", "warning eauth .*file gives nobody",
			"problem eauth .*no secret", "warning eauth .*rediscluster", "warning files gitfs_remotes is set",
		},
		fmt.Sprint("fileserver_backend: [roots, gitfs, saltgate]\ngitfs_remotes: [file://$ROOT/repo]\n",
			"master_job_cache: redis\nredis.host: 127.0.0.1\nredis.port: ", lab.FreePort()): {
			"problem job cache the job cache cannot be read", "warning files .*gitfs offers no environment",
			`warning files the backend "saltgate" .* saltutil.sync_all`,
			"warning files in base, the master has not cloned the gitfs remote",
		},
		"fileserver_backend: [roots, hgfs]\nkeep_acl_in_token: True": {
			"problem eauth under keep_acl_in_token .* login by file none of its rights", unreadBackend,
		},
		"external_auth: {ldap: {ann: [{'ldap(OU=web)': [test.ping]}]}}\neauth_acl_module: own": {
			`warning eauth .*eauth_acl_module`, `warning eauth .*rights on ldap\(`,
		},
		"timeout: [": {
			"problem master .*lab.conf.* to mend: Correct the master's configuration",
		},
	} {
		lab.Check(t, p.Configure(config))
		p.finds("", want...)
	}
	lab.Check(t, p.Configure(""))
	p.finds("--delegate-eauth=sharedsecret", "problem settings .*--delegate-eauth")
	p.finds("--cors-origins=grafana", "problem settings .*--cors-origins")

	lab.Check(t, p.Stop())
	lab.Check(t, os.RemoveAll(p.Path("master/var/run/salt/master")))
	p.finds("",
		"problem master .*refused to mend: Start salt-master",
		"problem sockets .*pub.ipc does not exist", "problem sockets .*pull.ipc does not exist")
	p.finds(fmt.Sprint("--upstream-user=a --upstream-password=hunter2 --upstream=http://127.0.0.1:", lab.FreePort()),
		"problem master .*refused to mend: Start salt-api")
}

// withCapabilities gives a command that runs another as root with only these capabilities.
func withCapabilities(names ...string) []string {
	set := "-all"
	for _, name := range names {
		set += ",+" + strings.ToLower(strings.TrimPrefix(name, "CAP_"))
	}
	words := []string{"setpriv", "--inh-caps=-all", "--bounding-set=" + set}
	if os.Getuid() != 0 {
		return append([]string{"unshare", "--map-root-user"}, words...)
	}
	return words
}

func TestDoctorFindsFilesClosedToItThatTheUnitStillReaches(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{Minions: lab.NoMinions})
	keys, _ := filepath.Glob(p.Path("master/var/cache/salt/master/.*_key"))
	sockets, _ := filepath.Glob(p.Path("master/var/run/salt/master/master_event_*.ipc"))
	chmod := func(mode fs.FileMode, paths ...string) {
		for _, path := range paths {
			lab.Check(t, os.Chmod(path, mode))
		}
	}
	chmod(0o666, sockets...)
	p.finds("", "warning sockets .*hear events to mend: chmod o=", "warning sockets .*fire events")

	// To a process without root's powers, a file without permissions is as one of another user's.
	folders := []string{p.Path("master/var/cache/salt/master/tokens"), p.Path("srv/salt"), p.Path("data")}
	lab.Check(t, os.Mkdir(p.Path("data"), 0o700))
	closed := slices.Concat(keys, sockets, folders)
	chmod(0, closed...)
	defer chmod(0o700, closed...)
	if os.Getuid() == 0 {
		p.wrapper = withCapabilities()
	}
	p.finds("", "problem master .*cannot run a runner",
		"problem sockets .*the master's key.* to mend: Run saltgate as root or as the master's user",
		"problem sockets .*hear events", "problem sockets .*fire events",
		"problem sockets .*at a logout", "(warning|problem) files .*permission denied",
		"problem database .*data folder")

	if lab.RealSalt() && os.Getuid() != 0 {
		chmod(0o600, keys...) // The master has to read it too.
	}
	unit := lab.Run(t, "..", "cat", "packaging/saltgate.service")
	granted := regexp.MustCompile(`CapabilityBoundingSet=(.*)`).FindStringSubmatch(unit)[1]
	p.wrapper = withCapabilities(strings.Fields(granted)...)
	p.finds("")
}

func TestDoctorFindsMistakesInTLS(t *testing.T) {
	t.Parallel()
	p := newPatient(t, lab.Options{Minions: lab.NoMinions, Simulator: true, MasterConfig: "rest_cherrypy: {}"})
	const day, flags = 24 * time.Hour, "--tls-cert=$ROOT/crt --tls-key=$ROOT/key"
	issue := func(left time.Duration) {
		pair := certstest.New(t, "salt.example.com", left)
		lab.Check(t, p.WriteFile("crt", pair.Cert))
		lab.Check(t, p.WriteFile("key", pair.Key))
	}
	p.finds("--listen=0.0.0.0:0", "problem tls .*no certificate")
	p.finds("--listen=0.0.0.0:0 --no-tls", "warning tls .*unencrypted")
	p.finds(flags, "problem tls --tls-cert: .*no such file")
	issue(-day)
	p.finds(flags, "problem tls .*expired at")
	issue(3*day + time.Hour)
	p.finds(flags+" --public-url=https://other.example.com",
		"warning tls .*expires in 3 days", "warning tls .*not for other.example.com")
	issue(60 * day)
	p.finds(flags + " --public-url=https://salt.example.com:8443")
	lab.Check(t, os.Chmod(p.Path("key"), 0o644))
	p.finds(flags, "warning tls .*any user")
	lab.Check(t, p.WriteFile("key", certstest.New(t, "other", day).Key))
	p.finds(flags, "problem tls .*does not match")
}
