//go:build !external

package testkit

// External is false without the build tag "external", as in make test-quick. Tests may then use only Go.
const External = false
