package integration_test

import (
	"debug/elf"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestPackages(t *testing.T) {
	dist, root := t.TempDir(), t.TempDir()
	searchPath := "PATH=" + filepath.Dir(lab.Tool("nfpm")) + ":" + os.Getenv("PATH")
	lab.Run(t, "..", "env", searchPath, "scripts/dist", dist, runtime.GOARCH)
	lab.Run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	built := func(pattern string) string {
		files, _ := filepath.Glob(filepath.Join(dist, pattern))
		if len(files) != 1 {
			t.Fatalf("%s matches %v", pattern, files)
		}
		return files[0]
	}
	dpkg := func(args ...string) {
		t.Helper()
		lab.Run(t, root, "env", append([]string{"PATH=/usr/sbin:/sbin:" + os.Getenv("PATH"),
			"dpkg", "--root=" + root, "--log=/dev/null", "--force-script-chrootless", "--force-not-root"}, args...)...)
	}
	lab.Check(t, os.MkdirAll(root+"/var/lib/dpkg", 0o750))
	dpkg("--install", built("*.deb"))
	binary, settings := root+"/usr/bin/saltgate", root+"/etc/saltgate/saltgate.yaml"

	t.Run("the binary is static, and runs the demo", func(t *testing.T) { installedBinaryRunsTheDemo(t, binary) })
	t.Run("systemd takes the unit, and finds it hardened", func(t *testing.T) {
		// verify looks for the program, so the unit is given its place here.
		unit := filepath.Join(t.TempDir(), "saltgate.service")
		packaged := lab.Run(t, root, "cat", "usr/lib/systemd/system/saltgate.service")
		text := strings.Replace(packaged, "=/usr/bin/", "="+root+"/usr/bin/", 1)
		lab.Check(t, os.WriteFile(unit, []byte(text), 0o644))
		printed, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", unit).CombinedOutput()
		if err != nil || strings.Contains(string(printed), "saltgate") {
			t.Errorf("%v: %s", err, printed)
		}
		lab.Run(t, root, "systemd-analyze", "security", "--offline=true", "--threshold=30", unit)
	})
	t.Run("bash completes a flag", func(t *testing.T) {
		script := `PATH=$PWD/usr/bin; . usr/share/bash-completion/completions/saltgate
			[[ $(complete -p saltgate) =~ -C\ \'(.*)\' ]] && COMP_LINE='saltgate serve --tls-c' ${BASH_REMATCH[1]}`
		if got := lab.Run(t, root, "bash", "-c", script); got != "--tls-cert\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("the rpm has the same parts", func(t *testing.T) {
		const format = `[%{FILEMODES:perms} %{FILEFLAGS:fflags} %{FILENAMES}\n]`
		listed := lab.Run(t, dist, "rpm", "--dbpath", t.TempDir(), "-qp", "--qf", format, built("*.rpm"))
		for _, want := range []string{
			"-rwxr-xr-x  /usr/bin/saltgate",
			"-rw------- cn /etc/saltgate/saltgate.yaml",
			"-rw-r--r--  /usr/lib/systemd/system/saltgate.service",
			"/usr/share/bash-completion/completions/saltgate", "/usr/share/saltgate/monitoring/alerts.yml",
		} {
			if !strings.Contains(listed, want) {
				t.Errorf("%q is not in\n%s", want, listed)
			}
		}
	})

	if info, err := os.Stat(settings); err != nil || info.Mode() != 0o600 {
		t.Errorf("the settings file is %v, %v", info, err)
	}
	lab.Check(t, os.WriteFile(settings, []byte("log_level: warn\n"), 0o600))
	dpkg("--install", built("*.deb"))
	dpkg("--remove", "saltgate")
	if _, err := os.Stat(binary); err == nil || lab.Run(t, root, "cat", settings) != "log_level: warn\n" {
		t.Error("an upgrade and a removal must take the binary, and leave the operator's settings")
	}
}

func installedBinaryRunsTheDemo(t *testing.T, binary string) {
	program, err := elf.Open(binary)
	lab.Check(t, err)
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("it is linked dynamically")
	}
	version := lab.Run(t, ".", binary, "--version")
	if !regexp.MustCompile(`^saltgate (v\d+\.\d+\.\d+|\(devel\))`).MatchString(version) {
		t.Errorf("the version is %q", version)
	}
	demo, err := lab.StartInstalledDemo(t.Context(), binary)
	lab.Check(t, err)
	defer demo.Close()
	job := demo.Login(t, "admin").Do(http.MethodPost, "/api/v1/jobs",
		`{"fun": "test.ping", "tgt": "web1", "wait": true}`)
	if !strings.Contains(string(job.Body), `"status":"succeeded"`) {
		t.Errorf("the job is %s", job.Body)
	}
}
