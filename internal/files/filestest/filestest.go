// Package filestest builds file trees and git repositories for the tests of the file server.
package filestest

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Tree maps paths to what is there. A nil Node deletes.
type Tree map[string]*Node

// Node is a file with Text in it, unless another field is set. In JSON, a file may be its text alone.
type Node struct {
	Text string `json:"-"`
	Hex  string `json:"hex"`
	Link string `json:"link"`
	Dir  bool   `json:"dir"`
	Fifo bool   `json:"fifo"`
}

// UnmarshalJSON takes a text or an object.
func (n *Node) UnmarshalJSON(data []byte) error {
	type fields Node
	if json.Unmarshal(data, &n.Text) == nil {
		return nil
	}
	if err := json.Unmarshal(data, (*fields)(n)); err != nil {
		return err
	}
	content, err := hex.DecodeString(n.Hex)
	n.Text = string(content)
	return err
}

// Texts makes a Tree of alternating paths and contents.
func Texts(pairs ...string) Tree {
	tree := Tree{}
	for i := 0; i+1 < len(pairs); i += 2 {
		tree[pairs[i]] = &Node{Text: pairs[i+1]}
	}
	return tree
}

// Write applies the tree to a folder.
func (t Tree) Write(dir string) error {
	for name, node := range t {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		if err := node.write(path); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) write(path string) error {
	switch {
	case n == nil:
		return os.RemoveAll(path)
	case n.Link != "":
		return os.Symlink(n.Link, path)
	case n.Dir:
		return os.MkdirAll(path, 0o750)
	case n.Fifo:
		return syscall.Mkfifo(path, 0o600)
	}
	return os.WriteFile(path, []byte(n.Text), 0o600)
}

// Git runs git in a folder, with its clock at a number of seconds since 1970, and gives its output.
func Git(ctx context.Context, dir string, clock int64, args ...string) (string, error) {
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	cmd := exec.CommandContext(ctx, "git", append(identity, args...)...) //nolint:gosec // Tests choose the arguments.
	date := fmt.Sprintf("@%d +0000", clock)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// Repository makes a repository with one commit on each branch.
func Repository(ctx context.Context, dir string, branches map[string]Tree) error {
	const clock = 1_700_000_000
	err := os.MkdirAll(dir, 0o750)
	git := func(args ...string) {
		if err == nil {
			_, err = Git(ctx, dir, clock, args...)
		}
	}
	git("init", "-q")
	for branch, tree := range branches {
		git("switch", "-q", "--orphan", branch)
		err = errors.Join(err, tree.Write(dir))
		git("add", "-A")
		git("commit", "-q", "-m", branch)
	}
	return err
}

// CloneFolder gives the folder, below the gitfs folder of its cache, in which a master clones a remote.
func CloneFolder(url string) string {
	name := sha256.Sum256([]byte(url))
	return strings.ReplaceAll(base64.StdEncoding.EncodeToString(name[:]), "/", "_") + "/_"
}
