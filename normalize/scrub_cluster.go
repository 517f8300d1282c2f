package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// clusterLabels are the fields of a cluster's events that only say who sent what kind of thing.
var clusterLabels = []string{
	"_stamp", "__peer_id", "bank", "batch", "channels", "data_type", "expires", "founding_voters", "minion_id",
	"originating_master", "owner", "peer_id", "ring_id", "rotate_cluster_aes_key", "write_kind",
}

// betweenMasters reports whether an event is one by which the masters of a cluster share their state.
func betweenMasters(tag string, data *value.Map) bool {
	return !firedByMinion(data) && (strings.HasPrefix(tag, "cluster/") || tag == "rotate_cluster_aes_key")
}

// maskClusterData masks all but the labels. The rest is copied from the master's caches, so it can be a job,
// a pillar, a key or a token, under any name.
func maskClusterData(data *value.Map) *value.Map {
	masked := value.NewMap()
	for key, v := range data.All() {
		name, _ := key.(string)
		if !slices.Contains(clusterLabels, name) {
			v = Mask
		}
		masked.Append(key, v)
	}
	return masked
}
