package filestest

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
)

//go:embed testdata/cases.json
var recordings []byte

// Recording is a Case that is not built yet.
type Recording struct {
	ID   string
	text string
}

// Recordings gives every recorded case.
func Recordings() ([]Recording, error) {
	var texts []json.RawMessage
	var all []Recording
	if err := errors.Join(json.Unmarshal(recordings, &texts), json.Unmarshal(recordings, &all)); err != nil {
		return nil, err
	}
	for i := range all {
		all[i].text = string(texts[i])
	}
	return all, nil
}

// Case is a tree with what Salt's file server answered for it.
type Case struct {
	Tree Tree `json:"tree"`
	// Git holds repositories by folder, and their trees by branch.
	Git map[string]map[string]Tree `json:"git"`
	// NameEncoding, if set, is latin-1.
	NameEncoding string `json:"name_encoding"`
	// Opts are the master's settings.
	Opts json.RawMessage `json:"opts"`
	Envs []string        `json:"envs"`
	// Then is applied after a first listing. Salt's lists, which it caches, are from before; what it served is from after.
	Then    Tree               `json:"then"`
	Answers map[string]Answers `json:"answers"`
}

// Answers are those of one environment. A list is {"error": class} if Salt raised.
type Answers struct {
	FileList     json.RawMessage     `json:"file_list"`
	DirList      json.RawMessage     `json:"dir_list"`
	EmptyDirList json.RawMessage     `json:"empty_dir_list"`
	SymlinkList  json.RawMessage     `json:"symlink_list"`
	ByPrefix     map[string][]string `json:"file_list_by_prefix"`
	// Served maps requests to content, or to nil. ServedEscaped was asked with a leading "|".
	Served        Tree `json:"served"`
	ServedEscaped Tree `json:"served_escaped"`
}

// UsesGit reports whether Build needs the git program.
func (r Recording) UsesGit() bool {
	var c Case
	_ = json.Unmarshal([]byte(r.text), &c) // Build reports a case that cannot be read.
	return len(c.Git) > 0
}

// Build makes the case's tree and repositories in dir.
func (r Recording) Build(ctx context.Context, dir string) (c Case, err error) {
	if err := json.Unmarshal([]byte(strings.ReplaceAll(r.text, "$T", dir)), &c); err != nil {
		return c, err
	}
	encoded := Tree{}
	for name, node := range c.Tree {
		encoded[c.Encode(name)] = node
	}
	err = encoded.Write(dir)
	for name, branches := range c.Git {
		err = errors.Join(err, Repository(ctx, filepath.Join(dir, name), branches))
	}
	return c, err
}

// Encode gives the bytes that a name of the case has on the disk.
func (c Case) Encode(name string) string {
	if c.NameEncoding == "" {
		return name
	}
	var latin1 []byte
	for _, r := range name {
		latin1 = append(latin1, byte(r)) //nolint:gosec // The name is Latin-1.
	}
	return string(latin1)
}
