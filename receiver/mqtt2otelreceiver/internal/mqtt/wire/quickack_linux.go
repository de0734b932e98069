package wire

import "syscall"

// sendAckNow makes the kernel send the TCP ACK that it is delaying. The option does not last, so it is set each time.
func sendAckNow(socket syscall.RawConn) {
	// A failure costs only speed, and the next read reports a closed socket.
	_ = socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1)
	})
}
