package config

import "github.com/saltgate/saltgate/normalize/target"

// Targeting gives what the reading of a target depends on: the master's nodegroups, and the rules of its release.
func (m *Master) Targeting() target.Settings { return m.Release.Targeting(m.Nodegroups) }
