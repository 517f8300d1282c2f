package target

// Resource is a thing that a minion manages, such as a switch. It has no key, and returns under its own id.
type Resource struct {
	// ID and Type together name the resource. The same id may be registered under several types.
	ID, Type string
	// Minion is the id of the managing minion. Its key may have gone since it registered the resource.
	Minion string
	// Grains is the resource's entry in the master's bank resource_grains. It is empty if the bank has
	// no entry, and nil if the entry is not known.
	Grains Data
}
