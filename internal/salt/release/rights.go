package release

// ChecksOwnArguments reports whether an ACL's limits on a runner or wheel call are checked against the request's
// own arg and kwarg. Earlier releases check kwarg.arg and kwarg.kwarg.
//
// salt-api goes on sending a runner's arguments in the earlier form alone, so through it no such limit is ever met.
func (r Release) ChecksOwnArguments() bool { return r.since(Release{3008, 6}) }
