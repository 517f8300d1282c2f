package config

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// Unresolved refuses a setting that holds an sdb:// reference at any depth. Only Salt can resolve one,
// so whoever needs the setting must ask the master instead, or say that it cannot work.
func (m *Master) Unresolved(setting string) error {
	if !holdsSDB(m.Opts.Get(setting)) {
		return nil
	}
	return m.Errorf(setting, "holds an sdb:// reference, which only Salt can resolve")
}

// checkResolved refuses references in the settings that saltgate cannot do without.
// Those in gitfs_remotes are commonly passwords, which it never needs.
func (m *Master) checkResolved() error {
	for setting := range m.Opts.Named() {
		if setting == "gitfs_remotes" || !defaults().Has(setting) && setting != "rest_cherrypy" {
			continue
		}
		if holdsSDB(m.Opts.Get(setting)) {
			return m.Errorf(setting, "holds an sdb:// reference, which only Salt can resolve: "+
				"write the value itself, or run saltgate over salt-api with --upstream")
		}
	}
	return nil
}

// holdsSDB passes over keys that start with ^, which are the private settings of an eauth module.
func holdsSDB(v any) bool {
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, "sdb://")
	case []any:
		return slices.ContainsFunc(v, holdsSDB)
	case *value.Map:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool {
			return !strings.HasPrefix(value.Str(e.Key), "^") && holdsSDB(e.Value)
		})
	}
	return false
}
