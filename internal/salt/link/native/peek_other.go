//go:build !unix

package native

import "errors"

// peek cannot look into a socket here, so none is used twice.
func peek(uintptr) error { return errors.ErrUnsupported }
