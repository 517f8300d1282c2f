package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"
)

// settingsFile gives flags their values from a YAML file, in which data_dir or data-dir stands for --data-dir.
type settingsFile map[string]string

// words is a setting's text, or a list's items.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func readSettingsFile(r io.Reader) (kong.Resolver, error) {
	var written map[string]words
	if err := yaml.NewDecoder(r).Decode(&written); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("--config: %w", err)
	}
	file := settingsFile{}
	for key, setting := range written {
		name := strings.ReplaceAll(strings.ToLower(key), "_", "-")
		if _, twice := file[name]; twice {
			return nil, fmt.Errorf("--config: the setting %q is given twice", key)
		}
		file[name] = strings.Join(setting, ",")
	}
	return file, nil
}

// Validate refuses a misspelt setting, which would else be dropped in silence.
func (f settingsFile) Validate(app *kong.Application) error {
	serve := app.Children[slices.IndexFunc(app.Children, func(n *kong.Node) bool { return n.Name == "serve" })]
	for name := range f {
		if name == "config" || !slices.ContainsFunc(serve.Flags, func(flag *kong.Flag) bool { return flag.Name == name }) {
			return fmt.Errorf("--config: unknown setting %q; saltgate serve --help lists them", strings.ReplaceAll(name, "-", "_"))
		}
	}
	return nil
}

// Resolve leaves a flag to its variable, if that is set.
func (f settingsFile) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if f[flag.Name] == "" || slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) {
		return nil, nil //nolint:nilnil // This is how a resolver says that it has no value.
	}
	return f[flag.Name], nil
}
