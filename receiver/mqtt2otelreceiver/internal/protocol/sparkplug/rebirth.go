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
	// maxRemembered bounds the nodes that were warned of, and those that were asked within the interval.
	maxRemembered = 1 << 16
)

// seed keys the hashes of nodes and births, so that no sender can make two of them equal.
var seed = maphash.MakeSeed()

// nodeHash stands for a node in tables that hold nodes without a birth, whose names may be long and without end.
type nodeHash uint64

func hashNode(e Entity) nodeHash { return nodeHash(maphash.Comparable(seed, e.node())) }

// rebirthLimiter spaces out rebirth requests.
type rebirthLimiter struct {
	interval time.Duration
	// recent holds the requests within the interval, the oldest first, and asked their nodes.
	recent []request
	asked  map[nodeHash]bool
	// latest is a ring of the times of the last requests, of which next is the oldest.
	latest [requestsPerSecond]time.Time
	next   int
}

type request struct {
	node nodeHash
	at   time.Time
}

// allow reports whether a node may be asked now, and if so counts the request.
func (l *rebirthLimiter) allow(node nodeHash, now time.Time) bool {
	for len(l.recent) > 0 && now.Sub(l.recent[0].at) >= l.interval {
		delete(l.asked, l.recent[0].node)
		l.recent = l.recent[1:]
	}
	if l.asked[node] || len(l.recent) == maxRemembered || now.Sub(l.latest[l.next]) < time.Second {
		return false
	}
	l.recent, l.asked[node] = append(l.recent, request{node: node, at: now}), true
	l.latest[l.next], l.next = now, (l.next+1)%requestsPerSecond
	return true
}

// rebirthRequest returns the payload of a command that has a node publish its births again.
func rebirthRequest(now time.Time) []byte {
	number := func(to []byte, field protowire.Number, v uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(to, field, protowire.VarintType), v)
	}
	m := protowire.AppendString(protowire.AppendTag(nil, metricName, protowire.BytesType), "Node Control/Rebirth")
	m = number(m, metricDatatype, uint64(typeBoolean))
	m = number(m, metricValues+protowire.Number(booleanSlot-intSlot), 1)
	command := number(nil, payloadTimestamp, uint64(now.UnixMilli()))
	return protowire.AppendBytes(protowire.AppendTag(command, payloadMetrics, protowire.BytesType), m)
}
