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
	return &settings{
		ignored:     tree.Matcher(tree.Texts(opts.Get("file_ignore_regex")), (*pyre.Regexp).Search, tree.Texts(opts.Get("file_ignore_glob"))),
		follow:      value.Truthy(opts.Get("fileserver_followsymlinks")),
		ignoreLinks: value.Truthy(opts.Get("fileserver_ignoresymlinks")),
	}
}
