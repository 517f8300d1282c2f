package servertest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ToolsDir is where make installs programs, unless it is told otherwise.
func ToolsDir() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "saltgate", "bin")
}

// FindProgram looks for a program in the folders that match a glob. If it is in none, it returns the name, for the PATH.
func FindProgram(name, folders string) string {
	if found, _ := filepath.Glob(filepath.Join(folders, name)); len(found) > 0 {
		return found[len(found)-1]
	}
	return name
}

// Output runs a program to its end and returns its standard output. An error includes the end of what it printed.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return stdout, fmt.Errorf("%s: %w\n%s%s", filepath.Base(cmd.Path), err, Tail(string(stdout)), Tail(stderr.String()))
	}
	return stdout, nil
}
