package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// origins gives the file and line that last set each setting.
type origins map[string]string

// fileSet is what the master's files say, merged, before any default.
type fileSet struct {
	settings *value.Map
	origins  origins
}

// readFiles merges as Salt does. The files of default_include are merged deeply with each other, and then
// replace whole settings of the main file. The files of include do the same to the result.
func readFiles(dir string) (*fileSet, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("the master's configuration folder: %w", err)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the folder that holds the master's configuration", dir)
	}
	f := &fileSet{origins: origins{}}
	path, err := filepath.Abs(filepath.Join(dir, "master"))
	if err != nil {
		return nil, err
	}
	main, err := f.read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // A master runs well on master.d alone.
		return nil, err
	}
	f.settings = main.Clone()
	for _, patterns := range []any{withDefaults(main).Get("default_include"), main.Get("include")} {
		included, err := f.include(patterns, []string{path})
		if err != nil {
			return nil, err
		}
		replace(f.settings, included)
	}
	return f, nil
}

// include merges the files that the patterns match. The last file of chain is the one that names them.
func (f *fileSet) include(patterns any, chain []string) (*value.Map, error) {
	merged := &value.Map{}
	from := chain[len(chain)-1]
	for _, pattern := range value.Strings(asList(patterns)) {
		pattern = expandHome(pattern)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(filepath.Dir(from), pattern)
		}
		for _, path := range glob(pattern) {
			if slices.Contains(chain, path) {
				return nil, fmt.Errorf("%s: include leads back to %s", from, path)
			}
			settings, err := f.read(path)
			if err != nil {
				return nil, err
			}
			nested, err := f.include(settings.Get("include"), append(chain, path))
			if err != nil {
				return nil, err
			}
			replace(settings, nested)
			mergeDeep(merged, settings)
		}
	}
	return merged, nil
}

func (f *fileSet) read(path string) (*value.Map, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return f.parse(path, data)
}

func (f *fileSet) parse(path string, data []byte) (*value.Map, error) {
	root, err := saltyaml.Tree(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, saltyaml.Explain(err, data))
	}
	document, err := saltyaml.Decode(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !value.Truthy(document) {
		return &value.Map{}, nil
	}
	settings, ok := document.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%s: line %d: expected settings in the form \"name: value\"", path, root.Line)
	}
	for entry := range slices.Chunk(root.Content, 2) {
		f.origins[entry[0].Value] = fmt.Sprintf("%s: line %d", path, entry[0].Line)
	}
	return settings, nil
}

func replace(dest, update *value.Map) {
	for key, v := range update.All() {
		dest.Set(key, v)
	}
}

// mergeDeep joins maps key by key, and adds to a list the items that it lacks.
func mergeDeep(dest, update *value.Map) {
	for key, v := range update.All() {
		switch old := dest.Get(key).(type) {
		case *value.Map:
			if m, ok := v.(*value.Map); ok {
				mergeDeep(old, m)
				continue
			}
		case []any:
			if list, ok := v.([]any); ok {
				v = slices.Concat(old, slices.DeleteFunc(list, func(item any) bool {
					return slices.ContainsFunc(old, func(had any) bool { return value.Equal(had, item) })
				}))
			}
		}
		dest.Set(key, v)
	}
}

// asList makes a list of a setting that may also be one string.
func asList(v any) any {
	if text, ok := v.(string); ok && text != "" {
		return []any{text}
	}
	return v
}

// expandHome resolves a leading ~ or ~name, and leaves the path alone if there is no such home.
func expandHome(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return path
	}
	if name == "" {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	} else if account, err := user.Lookup(name); err == nil {
		return filepath.Join(account.HomeDir, rest)
	}
	return path
}

// glob gives the sorted matches of an absolute Python pattern.
func glob(pattern string) []string {
	matches := slices.DeleteFunc(Expand(filepath.Clean(pattern)), func(path string) bool { return !exists(path) })
	slices.Sort(matches)
	return matches
}
