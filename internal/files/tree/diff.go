package tree

// Diff calls changed for each file that is new, gone or of other content, with nil for the side that lacks it,
// until changed gives false. It skips the directories that the two trees share. Either tree may be nil.
func Diff(before, after *Node, changed func(before, after *Entry) bool) bool {
	if before == after {
		return true
	}
	var none Node
	if before == nil {
		before = &none
	} else if after == nil {
		after = &none
	}
	for i := range after.files {
		now := &after.files[i]
		if was := before.file(now.Path); (was == nil || was.ETag != now.ETag) && !changed(was, now) {
			return false
		}
	}
	for i := range before.files {
		if was := &before.files[i]; after.file(was.Path) == nil && !changed(was, nil) {
			return false
		}
	}
	for _, now := range after.dirs {
		if !Diff(before.dir(now.Path), now, changed) {
			return false
		}
	}
	for _, was := range before.dirs {
		if after.dir(was.Path) == nil && !Diff(was, nil, changed) {
			return false
		}
	}
	return true
}
