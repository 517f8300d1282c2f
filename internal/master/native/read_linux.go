package native

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// readerOf reads a socket without telling Go's scheduler of the system call, which never blocks. In an idle process
// an ordinary read also wakes the runtime's monitor thread, and that costs more than the event which is read.
func readerOf(c net.Conn) io.Reader {
	if socket, ok := c.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			return rawReader{raw}
		}
	}
	return c
}

type rawReader struct{ socket syscall.RawConn }

func (r rawReader) Read(p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := r.socket.Read(func(fd uintptr) (done bool) {
		n, _, errno = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, os.NewSyscallError("read", errno)
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return int(n), nil
}
