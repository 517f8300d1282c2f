package release

// KeepsDataInBanks reports whether the minion data cache is the banks grains and pillar, each with a key for every minion.
// Earlier releases have a bank for every minion, minions/ID, which an upgrade leaves behind and never refreshes.
func (r Release) KeepsDataInBanks() bool { return r.since(Release{3008, 0}) }

// KeepsKeysInCache reports whether keys are read through the driver that keys.cache_driver names. Its default uses the
// old folders, but ignores links, and gives each id one of the states accepted, pending and rejected.
func (r Release) KeepsKeysInCache() bool { return r.since(Release{3008, 0}) }

// HasResources reports whether minions can register resources with the master.
func (r Release) HasResources() bool { return r.since(Release{3008, 0}) }
