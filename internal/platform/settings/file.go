package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"github.com/saltgate/saltgate/normalize/saltyaml"
)

const maxFileSize = 1 << 20

// file gives flags their values from YAML, in which data_dir or data-dir stands for --data-dir.
type file []entry

type entry struct {
	key  string
	line int
	// text has a list's items between commas, as a flag takes them.
	text   string
	isList bool
}

// ReadFile reads a settings file. Its errors never quote a value, which may be a secret.
func ReadFile(r io.Reader) (kong.Resolver, error) {
	pairs, err := readPairs(r)
	var f file
	for i := 0; err == nil && i < len(pairs); i += 2 {
		err = f.add(pairs[i], pairs[i+1])
	}
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	return f, nil
}

// readPairs gives keys and values in turn.
func readPairs(r io.Reader) (pairs []*yaml.Node, err error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileSize {
		return nil, errors.New("the file is larger than 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return pairs, nil
		}
		if err != nil {
			return nil, saltyaml.Explain(err, text)
		}
		for _, top := range document.Content {
			if top.Kind != yaml.MappingNode && top.ShortTag() != "!!null" {
				return nil, fmt.Errorf(`line %d: settings are written as "data_dir: /srv/saltgate"`, top.Line)
			}
			pairs = append(pairs, top.Content...)
		}
	}
}

func (f *file) add(key, setting *yaml.Node) error {
	e := entry{key: strings.ReplaceAll(strings.ToLower(key.Value), "-", "_"), line: key.Line}
	if f.find(e.key) != nil {
		return fmt.Errorf("line %d: the setting %q is given twice", e.line, e.key)
	}
	var items []string
	if err := setting.Decode(&e.text); err != nil {
		if err := setting.Decode(&items); err != nil {
			return fmt.Errorf("line %d: %s must be a plain value, or a list of them", e.line, e.key)
		}
		e.text, e.isList = kong.JoinEscaped(items, ','), len(items) > 1
	}
	*f = append(*f, e)
	return nil
}

func (f file) find(key string) *entry {
	if i := slices.IndexFunc(f, func(e entry) bool { return e.key == key }); i >= 0 {
		return &f[i]
	}
	return nil
}

// Validate refuses a misspelt setting, which would otherwise be silently ignored.
func (f file) Validate(app *kong.Application) error {
	var keys []string
	flags := fileFlags(app)
	for _, flag := range flags {
		keys = append(keys, keyOf(flag))
	}
	for _, e := range f {
		i := slices.Index(keys, e.key)
		switch {
		case i < 0:
			return fmt.Errorf("--config: line %d: unknown setting %q; %s", e.line, e.key, suggest(e.key, keys))
		case e.isList && !flags[i].IsSlice():
			return fmt.Errorf("--config: line %d: %s takes one value, not a list", e.line, e.key)
		}
	}
	return nil
}

// Resolve leaves a flag to its variable, if that is set.
func (f file) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	e := f.find(keyOf(flag))
	if e == nil || e.text == "" || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
		return nil, nil //nolint:nilnil // This is how a resolver says that it has no value.
	}
	return e.text, nil
}
