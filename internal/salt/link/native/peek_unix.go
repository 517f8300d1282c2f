//go:build unix

package native

import "syscall"

// peek looks for a byte to read, without taking it. Go's sockets never block.
func peek(fd uintptr) error {
	var b [1]byte
	_, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
	return err
}
