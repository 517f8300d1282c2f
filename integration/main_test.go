// Package integration_test drives the saltgate binary from outside, on the
// simulator or, with SALT_BIN set, on real Salt. Tests that only real Salt can
// run have the build tag "salt".
package integration_test

import (
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestMain(m *testing.M) {
	defer lab.CloseShared()
	m.Run()
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
