package integration_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestLintCommand(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "top.sls")
	lab.Check(t, os.WriteFile(path, []byte("base:\r\n  'os:Rocky':\r\n    - tgt_type: grain # el\r\n"), 0o600))
	expect := func(status int, want string, args ...string) string {
		t.Helper()
		printed, got := saltgate(t, nil, append([]string{"lint"}, args...)...)
		if got != status || !strings.Contains(printed, want) {
			t.Errorf("lint %v: status %d, %s; want %d with %q", args, got, printed, status, want)
		}
		return printed
	}
	expect(1, path+":3:7: Salt ignores tgt_type", dir)
	var report struct{ Findings []struct{ Line, Column int } }
	lab.Check(t, json.Unmarshal([]byte(expect(1, `"code": "ignored_keyword"`, "--format", "json", path)), &report))
	if len(report.Findings) != 1 || report.Findings[0].Line != 3 || report.Findings[0].Column != 7 {
		t.Errorf("got %+v", report)
	}
	expect(0, "fixed: 1", "--fix", dir)
	if text, _ := os.ReadFile(path); string(text) != "base:\r\n  'os:Rocky':\r\n    - match: grain # el\r\n" {
		t.Errorf("the file became %q", text)
	}
	expect(0, "findings: 0", dir)
	expect(2, "absent", dir, filepath.Join(dir, "absent"))
}
