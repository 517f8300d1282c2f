package integration_test

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
)

// inRepository gives the absolute form of a path from the repository's root.
func inRepository(t *testing.T, path string) string {
	t.Helper()
	absolute, err := filepath.Abs(filepath.Join("..", path))
	lab.Check(t, err)
	return absolute
}

// installedClient gives the path of something that scripts/install-clients has installed.
func installedClient(t *testing.T, path string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	lab.Check(t, err)
	installed := filepath.Join(cache, "saltgate", "clients", path)
	if _, err := os.Stat(installed); err != nil {
		t.Fatalf("%v; make test installs the clients", err)
	}
	return installed
}

// clientFolder gives a new folder with the programs of integration/clients, in which to generate a client.
func clientFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, os.CopyFS(dir, os.DirFS("clients")))
	// openapi-python-client runs ruff, which would follow this file to one that was not copied.
	lab.Check(t, os.Remove(filepath.Join(dir, "ruff.toml")))
	return dir
}

// quickJava spares a short-lived program the optimising compiler.
const quickJava = "-XX:TieredStopAtLevel=1"

func openAPIGenerator(t *testing.T, dir string, args ...string) {
	t.Helper()
	jar, document := installedClient(t, "java/openapi-generator.jar"), inRepository(t, "openapi/openapi.json")
	lab.Run(t, dir, "java", append([]string{quickJava, "-jar", jar, "generate", "-i", document}, args...)...)
}

// takeTour runs a program that uses saltgate through a client, and checks the answers itself.
// The time limit ends one that waits for an event that never comes.
func takeTour(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	tour := exec.CommandContext(ctx, program, args...)
	tour.Dir = dir
	tour.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	printed, err := tour.CombinedOutput()
	if err != nil || !strings.Contains(string(printed), "the tour is over") {
		t.Errorf("the tour ended with %v:\n%s", err, printed)
	}
}

// serveTourFiles gives the file root, once it serves a binary file and a text that is long enough to be compressed.
func serveTourFiles(t *testing.T, l *lab.Lab) string {
	t.Helper()
	admin := l.Login(t, "admin")
	for path, content := range map[string]string{
		"tour/data.bin":  "\x00\xff\xfe\r\n\x80",
		"tour/grüße.txt": strings.Repeat("Grüße\r\n", 1000),
	} {
		lab.Check(t, l.WriteFile("srv/salt/"+path, content))
		lab.Eventually(t, path+" is served", func() bool {
			got := admin.Do(http.MethodGet, "/api/v1/files/content?path="+url.QueryEscape(path), "").Body
			return string(got) == content
		})
	}
	return l.Path("srv/salt")
}

// runExample runs one of the programs that docs/clients.md shows.
func runExample(t *testing.T, l *lab.Lab, dir, language, program, script string) {
	t.Helper()
	printed := lab.Run(t, dir, program, script, l.Gateway.URL, "webops", "webops", "web1")
	want := `^(\d{20}) succeeded\nweb1 succeeded \{.*"args": ?\[1\].*"language": ?"` + language + `".*\}\n$`
	found := regexp.MustCompile(want).FindStringSubmatch(printed)
	if found == nil {
		t.Fatalf("the client printed %q", printed)
	}
	job := l.Login(t, "admin").Do(http.MethodGet, "/api/v1/jobs/"+found[1], "")
	if !strings.Contains(string(job.Body), `"user":"webops"`) {
		t.Errorf("the job is %s", job.Body)
	}

	denied := exec.CommandContext(t.Context(), program, script, l.Gateway.URL, "webops", "webops", "db1")
	denied.Dir = dir
	refusal, err := denied.CombinedOutput()
	if err == nil || string(refusal) != "forbidden\n" {
		t.Errorf("a denied job gave %v: %s", err, refusal)
	}
}

func TestClientOfOpenAPITypeScript(t *testing.T) {
	dir, document := clientFolder(t), inRepository(t, "openapi/openapi.json")
	lab.Check(t, os.Symlink(inRepository(t, "node_modules"), filepath.Join(dir, "node_modules")))
	lab.Check(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
	lab.Run(t, dir, "node_modules/.bin/openapi-typescript",
		document, "--default-non-nullable", "false", "-o", "saltgate.ts")
	lab.Run(t, dir, "node_modules/.bin/tsc",
		"--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", "job.ts")
	runExample(t, lab.Shared(t), dir, "typescript", "node", "job.js")
}

func TestClientOfOpenAPIGeneratorInPython(t *testing.T) {
	l, dir, python := lab.Shared(t), clientFolder(t), installedClient(t, "python/bin/python")
	openAPIGenerator(t, dir, "-g", "python", "--package-name", "saltgate_client")
	runExample(t, l, dir, "python", python, "job.py")
	takeTour(t, dir, python, "tour_openapi_generator.py", l.Gateway.URL, serveTourFiles(t, l))
}

func TestClientOfOpenAPIGeneratorCompilesInGo(t *testing.T) {
	dir := t.TempDir()
	openAPIGenerator(t, dir, "-g", "go", "-p", "enumClassPrefix=true", "--model-name-mappings", "NewToken=CreatedToken")
	// The generated go.mod names a library that only the generated tests import.
	lab.Check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module client\n\ngo 1.23\n"), 0o600))
	lab.Run(t, dir, "go", "build", ".")
}

func TestClientOfOpenAPIGeneratorCompilesInTypeScript(t *testing.T) {
	dir := t.TempDir()
	openAPIGenerator(t, dir, "-g", "typescript-fetch")
	tsc := inRepository(t, "node_modules/.bin/tsc")
	lab.Run(t, dir, tsc, "--strict", "--noEmit", "--skipLibCheck",
		"--target", "es2022", "--module", "preserve", "index.ts")
}

func TestClientOfOpenAPIPythonClient(t *testing.T) {
	l, dir, bin := lab.Shared(t), clientFolder(t), installedClient(t, "python/bin")
	// The generator looks for its formatter on the PATH. A warning means that it left a part of the document out.
	lab.Run(t, dir, "env", "PATH="+bin, "openapi-python-client", "generate", "--fail-on-warning",
		"--path", inRepository(t, "openapi/openapi.json"), "--meta", "none", "--output-path", "saltgate_client")
	takeTour(t, dir, filepath.Join(bin, "python"), "tour_openapi_python_client.py", l.Gateway.URL, serveTourFiles(t, l))
}

func TestClientOfSUSEInJava(t *testing.T) {
	libraries := filepath.Join(installedClient(t, "java/lib"), "*")
	takeTour(t, "clients", "java", quickJava, "-cp", libraries, "NetapiTour.java", lab.Shared(t).Gateway.URL)
}
