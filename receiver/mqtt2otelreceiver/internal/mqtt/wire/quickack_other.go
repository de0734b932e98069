//go:build !linux

package wire

import "syscall"

// quickAck does nothing, since only Linux has TCP_QUICKACK.
func quickAck(syscall.RawConn) {}
