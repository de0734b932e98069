//go:build !linux

package wire

import "syscall"

// sendAckNow does nothing, since only Linux has TCP_QUICKACK.
func sendAckNow(syscall.RawConn) {}
