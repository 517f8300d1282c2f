package disk

import (
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// settings are the master's settings that both backends follow.
type settings struct {
	ignored             func(path string) bool
	follow, ignoreLinks bool
}

func readSettings(opts *value.Map) *settings {
	expressions := tree.Texts(opts.Get("file_ignore_regex"))
	globs := tree.Texts(opts.Get("file_ignore_glob"))
	return &settings{
		ignored:     tree.Matcher(expressions, (*pyre.Regexp).Search, globs),
		follow:      value.Truthy(opts.Get("fileserver_followsymlinks")),
		ignoreLinks: value.Truthy(opts.Get("fileserver_ignoresymlinks")),
	}
}
