//go:build external

package extension

import (
	"os/exec"
	"testing"
)

func TestPython(t *testing.T) {
	unittest := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "discover", "tests")
	if out, err := unittest.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
