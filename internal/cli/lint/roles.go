package lint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/top"
)

// role is what the other files say of a file.
type role struct {
	// isTop says that it is known to be a top file, and isTemplate that Salt renders it with Jinja.
	isTop, isTemplate bool
	// customNames holds the filters and tests that Python files add to Jinja.
	customNames map[string]bool
}

// findRoles reads the files for what they say of one another. Checking a file later reports any error in reading it.
func findRoles(files []string) map[string]*role {
	roles := map[string]*role{}
	byAbsolutePath := map[string]string{}
	customNames := map[string]bool{}
	var queue []string
	for _, path := range files {
		absolute, _ := filepath.Abs(path)
		byAbsolutePath[absolute] = path
		roles[path] = &role{isTop: isNamedTop(path), isTemplate: hasJinjaSuffix(path), customNames: customNames}
		if isSLS(path) || roles[path].isTemplate {
			queue = append(queue, path)
		} else if filepath.Ext(path) == ".py" {
			text, _ := read(path)
			for _, name := range customNamesIn(text) {
				customNames[name] = true
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		text, _ := read(queue[0])
		f := check(queue[0], text, *roles[queue[0]], Options{})
		for _, included := range f.includedAmong(files) {
			roles[included].isTop = true
		}
		for _, name := range f.templates {
			if path := findTemplate(f.path, name, byAbsolutePath); path != "" && !roles[path].isTemplate {
				roles[path].isTemplate = true
				queue = append(queue, path)
			}
		}
	}
	return roles
}

func isNamedTop(path string) bool { return strings.EqualFold(filepath.Base(path), "top.sls") }

// includedAmong gives the files that a top.sls includes. Salt does not follow the includes of those.
func (f *file) includedAmong(files []string) (included []string) {
	if !isNamedTop(f.path) {
		return nil
	}
	for _, other := range files {
		below, _ := filepath.Rel(filepath.Dir(f.path), other)
		name, ok := top.StateName(filepath.ToSlash(below))
		if ok && slices.ContainsFunc(f.includes, func(glob string) bool { return pyre.Glob(glob, name) }) {
			included = append(included, other)
		}
	}
	return included
}

// findTemplate gives the file that another one names, or "". Unless the name starts
// with a dot it counts from the root, which may be any folder above.
func findTemplate(from, name string, byAbsolutePath map[string]string) string {
	folder, _ := filepath.Abs(filepath.Dir(from))
	for {
		found := byAbsolutePath[filepath.Join(folder, name)]
		if found != "" || strings.HasPrefix(name, ".") || folder == filepath.Dir(folder) {
			return found
		}
		folder = filepath.Dir(folder)
	}
}
