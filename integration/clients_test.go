package integration_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// inRepository gives the absolute form of a path from the repository's root.
func inRepository(t *testing.T, path string) string {
	t.Helper()
	absolute, err := filepath.Abs(filepath.Join("..", path))
	lab.Check(t, err)
	return absolute
}

func TestAJobRunsThroughEachGeneratedClient(t *testing.T) {
	l, document := lab.Shared(t), inRepository(t, "openapi/openapi.json")
	for language, generate := range map[string]func(t *testing.T, dir string) []string{
		"typescript": func(t *testing.T, dir string) []string {
			lab.Check(t, os.Symlink(inRepository(t, "node_modules"), filepath.Join(dir, "node_modules")))
			lab.Check(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
			lab.Run(t, dir, "node_modules/.bin/openapi-typescript", document, "--default-non-nullable", "false", "-o", "saltgate.ts")
			lab.Run(t, dir, "node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", "job.ts")
			return []string{"node", "job.js"}
		},
		"python": func(t *testing.T, dir string) []string {
			lab.Run(t, dir, "java", "-XX:TieredStopAtLevel=1", "-jar", lab.Tool("openapi-generator.jar"),
				"generate", "-i", document, "-g", "python", "--package-name", "saltgate_client")
			return []string{"/usr/bin/python3", "job.py"}
		},
	} {
		t.Run(language, func(t *testing.T) {
			dir := t.TempDir()
			lab.Check(t, os.CopyFS(dir, os.DirFS("clients")))
			words := generate(t, dir)
			printed := lab.Run(t, dir, words[0], words[1], l.Gateway.URL, "webops", "webops", "web1")
			found := regexp.MustCompile(`^(\d{20}) succeeded\nweb1 succeeded \{.*"args": ?\[1\].*"language": ?"` + language + `".*\}\n$`).FindStringSubmatch(printed)
			if found == nil {
				t.Fatalf("the client printed %q", printed)
			}
			if job := l.Login(t, "admin").Do(http.MethodGet, "/api/v1/jobs/"+found[1], ""); !strings.Contains(string(job.Body), `"user":"webops"`) {
				t.Errorf("the job is %s", job.Body)
			}

			denied := exec.CommandContext(t.Context(), words[0], words[1], l.Gateway.URL, "webops", "webops", "db1")
			denied.Dir = dir
			if printed, err := denied.CombinedOutput(); err == nil || string(printed) != "forbidden\n" {
				t.Errorf("a denied job gave %v: %s", err, printed)
			}
		})
	}
}
