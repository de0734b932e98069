package wire

import "time"

const (
	// readsAfterFull is the number of reads that get a quick ACK after the window was full.
	readsAfterFull = 32
	// At other times, trialReads get one in each trialInterval. If the broker has a backlog, that fills the window.
	trialReads    = 2
	trialInterval = 100 * time.Millisecond
)

// quickAcks decides after which reads the TCP ACK is sent at once.
//
// A broker that uses Nagle's algorithm, as mosquitto does by default, sends one packet and holds the
// next ones until it has the ACK. The kernel delays that ACK to send it with our PUBACK, and the PUBACK
// waits for the held packets to fill a batch. With a small window, that leaves the connection idle most
// of the time. With room in the window it saves wake-ups, so ACKs are quick only while the window keeps filling.
type quickAcks struct {
	left      int
	lastTrial time.Time
}

func (q *quickAcks) windowIsFull() {
	q.left = readsAfterFull
}

// take reports whether the read at now gets a quick ACK.
func (q *quickAcks) take(now time.Time) bool {
	if q.left == 0 && now.Sub(q.lastTrial) >= trialInterval {
		q.left = trialReads
		q.lastTrial = now
	}
	if q.left == 0 {
		return false
	}
	q.left--
	return true
}
