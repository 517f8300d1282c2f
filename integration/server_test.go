package integration_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi"
)

// The gateway does not start with a route that the document lacks. This is the other direction.
func TestEveryDocumentedOperationIsServed(t *testing.T) {
	l := lab.Shared(t)
	anonymous, admin := l.Anonymous(t), l.Login(t, "admin")
	served := anonymous.Do("GET", "/openapi.json", "").Body
	if !bytes.Equal(served, openapi.Document) {
		t.Fatal("/openapi.json is not the committed document")
	}
	doc, err := openapi3.NewLoader().LoadFromData(served)
	lab.Check(t, err)
	for template, item := range doc.Paths.Map() {
		path := "/api/v1" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "x")
		for method, operation := range item.Operations() {
			if operation.Security == nil && method != http.MethodHead {
				wantProblem(t, anonymous.Do(method, path, ""), api.Unauthenticated, "log in")
			}
			if response := admin.Do(method, path+"?no_such_parameter=1", ""); response.Status != http.StatusBadRequest {
				t.Errorf("%s %s with an unknown parameter gave %d", method, template, response.Status)
			}
		}
	}
}

func TestUnknownRoutesAreProblems(t *testing.T) {
	gateway := lab.Shared(t).Gateway
	statuses := map[string]int{
		"/api/v1/nothing": http.StatusNotFound,
		"/api/v1/login":   http.StatusMethodNotAllowed,
	}
	for path, want := range statuses {
		response, err := http.Get(gateway.URL + path)
		lab.Check(t, err)
		response.Body.Close()
		if response.StatusCode != want || response.Header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s gave %s as %s", path, response.Status, response.Header.Get("Content-Type"))
		}
	}
}

func TestDocsNeedNoOtherHost(t *testing.T) {
	c := lab.Shared(t).Anonymous(t)
	links := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllSubmatch(c.Do("GET", "/docs", "").Body, -1)
	if len(links) == 0 {
		t.Fatal("the page loads nothing")
	}
	for _, link := range links {
		path := string(link[1])
		if !strings.HasPrefix(path, "/docs/") || c.Do("GET", path, "").Status != http.StatusOK {
			t.Errorf("the gateway does not serve %s", path)
		}
	}
}

// saltgate runs a command to its end, and gives what it printed and its exit status.
func saltgate(t *testing.T, env []string, args ...string) (string, int) {
	t.Helper()
	command, err := lab.Saltgate(t.Context(), args...)
	lab.Check(t, err)
	command.Env = append(command.Env, env...)
	printed, _ := command.CombinedOutput()
	return string(printed), command.ProcessState.ExitCode()
}

func TestHelpAndVersion(t *testing.T) {
	for flag, want := range map[string]string{"--help": "serve", "--version": "saltgate "} {
		if printed, status := saltgate(t, nil, flag); status != 0 || !strings.Contains(printed, want) {
			t.Errorf("%s: status %d, %s", flag, status, printed)
		}
	}
}

func TestSettingsComeFromFlagsVariablesAndAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "saltgate.yaml")
	const inFile = "\ufeff# saved on Windows\r\nMaster_Config: /nowhere/file\r\n"
	for _, c := range []struct {
		content, variable string
		flags             []string
		want              string
	}{
		{content: inFile, want: "/nowhere/file"},
		{content: inFile, variable: "SALTGATE_MASTER_CONFIG=/nowhere/variable", want: "/nowhere/variable"},
		{
			content: inFile, variable: "SALTGATE_MASTER_CONFIG=/nowhere/variable",
			flags: []string{"--master-config=/nowhere/flag"}, want: "/nowhere/flag",
		},
		{content: "master_confg: /x", want: `unknown setting "master_confg"`},
		{content: "log_level: loud", want: "log-level"},
		{content: "listen: {a: b}", want: "line 1: listen"},
	} {
		lab.Check(t, os.WriteFile(file, []byte(c.content), 0o600))
		environment := strings.Fields("SALTGATE_CONFIG=" + file + " " + c.variable)
		printed, status := saltgate(t, environment, append([]string{"serve"}, c.flags...)...)
		if status == 0 || !strings.Contains(printed, c.want) {
			t.Errorf("%+v: status %d, %s", c, status, printed)
		}
	}
}
