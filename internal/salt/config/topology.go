package config

import "github.com/saltgate/saltgate/normalize/value"

// HasSyndics reports whether the master passes its jobs on to syndics, whose minions have no key here.
func (m *Master) HasSyndics() bool { return value.Truthy(m.Opts.Get("order_masters")) }

// InCluster reports whether the master shares its minions and its job cache with other masters.
func (m *Master) InCluster() bool { return len(m.Peers()) > 0 }

// Peers gives the hosts of the cluster's other masters.
func (m *Master) Peers() []string { return value.Strings(m.Opts.Get("cluster_peers")) }
