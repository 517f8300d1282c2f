//go:build external

package extension

import (
	"os/exec"
	"testing"
)

func TestPython(t *testing.T) {
	if out, err := exec.CommandContext(t.Context(), "python3", "-B", "-m", "unittest", "discover", "tests").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
