package lint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/target"
)

// Report is the outcome of a run.
type Report struct {
	// Files counts the files that were read.
	Files    int       `json:"files"`
	Findings []Finding `json:"findings"`
}

// Remaining counts the findings that were not fixed.
func (r Report) Remaining() (n int) {
	for _, finding := range r.Findings {
		if !finding.Fixed {
			n++
		}
	}
	return n
}

// Options say how to check.
type Options struct {
	// Targeting holds the rules of the release that the files are checked for.
	Targeting target.Settings
	// Fix rewrites the files that can be mended.
	Fix bool
}

// Run checks files and folders.
// A file that cannot be read or written gives an error, and the others are still checked.
func Run(paths []string, options Options) (Report, error) {
	report := Report{Findings: []Finding{}}
	files, err := collect(paths)
	if len(files) == 0 && err == nil {
		return report, fmt.Errorf("there is no file to check in %s", strings.Join(paths, ", "))
	}
	errs := []error{err}
	roles := findRoles(files)
	for _, path := range files {
		findings, err := checkFile(path, *roles[path], options)
		report.Files++
		report.Findings = append(report.Findings, findings...)
		errs = append(errs, err)
	}
	return report, errors.Join(errs...)
}

// collect lists the regular files, each once. In a folder it passes over hidden names and links to folders.
func collect(paths []string) (files []string, err error) {
	var errs []error
	seen := map[string]bool{}
	add := func(path string) {
		resolved, _ := filepath.EvalSymlinks(path)
		resolved, _ = filepath.Abs(resolved)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !seen[resolved] {
			seen[resolved] = true
			files = append(files, filepath.Clean(path))
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			errs = append(errs, err)
			add(root)
			continue
		}
		root += string(filepath.Separator) // So a link to a folder is followed.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			errs = append(errs, err)
			switch {
			case path == root:
			case !strings.HasPrefix(entry.Name(), "."):
				add(path)
			case entry.IsDir():
				return fs.SkipDir
			}
			return nil
		})
	}
	return files, errors.Join(errs...)
}

// read gives a file's content. A large file that is no SLS is taken for no template, and reads as empty.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Size() <= saltyaml.MaxSize:
		return os.ReadFile(path)
	case isSLS(path):
		return nil, fmt.Errorf("%s is larger than %d MiB, the most that is checked", path, saltyaml.MaxSize>>20)
	}
	return nil, nil
}

func checkFile(path string, r role, options Options) ([]Finding, error) {
	text, err := read(path)
	if err != nil {
		return nil, err
	}
	findings := check(path, text, r, options).results()
	mended, fixed := applyFixes(text, findings)
	if !options.Fix || fixed == nil {
		return findings, nil
	}
	if err := overwrite(path, mended); err != nil {
		return findings, errors.Join(err, overwrite(path, text))
	}
	return append(fixed, check(path, mended, r, options).results()...), nil
}

// overwrite writes in place, which keeps the file's owner, mode and links. It frees no space
// first, so that the old text still fits if the new one does not.
func overwrite(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err == nil {
		err = file.Truncate(int64(len(text)))
	}
	return errors.Join(err, file.Close())
}
