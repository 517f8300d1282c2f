//go:build external

package testkit

// External is true under the build tag "external", which lets tests use servers and programs other than Go.
// A table test asks it before it adds the rows that need one. A whole test that needs one goes in a file with the tag.
const External = true
