package sparkplug

import (
	"hash/maphash"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	nodeCommand MessageType = "NCMD"
	// requestsPerSecond is for all nodes together.
	requestsPerSecond = 10
	// requestCheckInterval is how often the queue is looked at while no message arrives.
	requestCheckInterval = 200 * time.Millisecond
	// maxRemembered bounds the nodes with a missed birth, those that wait to be asked, and those that were asked within the interval.
	maxRemembered = 1 << 16
	// maxWaitingBytes bounds the names of the nodes that wait to be asked.
	maxWaitingBytes = 8 << 20
)

// seed keys the hashes of nodes, so that no sender can make two of them equal.
var seed = maphash.MakeSeed()

// nodeHash stands for a node in tables that also hold nodes without a birth, whose names may be long and countless.
type nodeHash uint64

func hashNode(e Entity) nodeHash { return nodeHash(maphash.Comparable(seed, e.node())) }

// rebirthQueue spaces out rebirth requests. A node that finds it full is added again at its next data.
type rebirthQueue struct {
	interval time.Duration

	waiting      []Entity
	waitingBytes int
	// isWanted has each waiting node, with false if its request was canceled.
	isWanted map[nodeHash]bool

	// recent holds the requests within the interval, the oldest first, and isRecent their nodes.
	recent   []request
	isRecent map[nodeHash]bool
	// lastSent is a ring of the times of the last requests, of which the one at oldest came first.
	lastSent [requestsPerSecond]time.Time
	oldest   int
}

type request struct {
	node nodeHash
	at   time.Time
}

func newRebirthQueue(interval time.Duration) rebirthQueue {
	return rebirthQueue{interval: interval, isWanted: map[nodeHash]bool{}, isRecent: map[nodeHash]bool{}}
}

// add puts a node at the end of the queue, unless it is there already or was asked within the interval.
func (q *rebirthQueue) add(id Entity, now time.Time) {
	q.expire(now)
	hash := hashNode(id)
	_, isWaiting := q.isWanted[hash]
	switch {
	case q.isRecent[hash]:
	case isWaiting:
		q.isWanted[hash] = true
	case len(q.waiting) < maxRemembered && q.waitingBytes < maxWaitingBytes:
		q.isWanted[hash] = true
		q.waiting = append(q.waiting, id.clone())
		q.waitingBytes += len(id.Group) + len(id.Node)
	}
}

// cancel withdraws the request for a node that was born or has died while it waited.
func (q *rebirthQueue) cancel(id Entity) {
	hash := hashNode(id)
	if q.isWanted[hash] {
		q.isWanted[hash] = false
	}
}

// take returns the nodes whose turn has come, and counts them as asked.
func (q *rebirthQueue) take(now time.Time) []Entity {
	q.expire(now)
	var due []Entity
	for len(q.waiting) > 0 && len(q.recent) < maxRemembered && now.Sub(q.lastSent[q.oldest]) >= time.Second {
		id := q.waiting[0]
		q.waiting[0] = Entity{}
		q.waiting = q.waiting[1:]
		q.waitingBytes -= len(id.Group) + len(id.Node)

		hash := hashNode(id)
		if q.isWanted[hash] {
			due = append(due, id)
			q.recent = append(q.recent, request{node: hash, at: now})
			q.isRecent[hash] = true
			q.lastSent[q.oldest] = now
			q.oldest = (q.oldest + 1) % requestsPerSecond
		}
		delete(q.isWanted, hash)
	}
	return due
}

func (q *rebirthQueue) expire(now time.Time) {
	for len(q.recent) > 0 && now.Sub(q.recent[0].at) >= q.interval {
		delete(q.isRecent, q.recent[0].node)
		q.recent = q.recent[1:]
	}
}

// rebirthRequest returns the payload of a command that has a node publish its births again.
func rebirthRequest(now time.Time) []byte {
	m := appendBytes(nil, metricName, []byte("Node Control/Rebirth"))
	m = appendVarint(m, metricDatatype, uint64(typeBoolean))
	m = appendVarint(m, metricValues+protowire.Number(booleanSlot-intSlot), 1)
	command := appendVarint(nil, payloadTimestamp, uint64(now.UnixMilli()))
	return appendBytes(command, payloadMetrics, m)
}

func appendVarint(to []byte, field protowire.Number, v uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.VarintType), v)
}

func appendBytes(to []byte, field protowire.Number, v []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(to, field, protowire.BytesType), v)
}
