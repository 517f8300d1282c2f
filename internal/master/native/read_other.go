//go:build !linux

package native

import (
	"io"
	"net"
)

func readerOf(c net.Conn) io.Reader { return c }
