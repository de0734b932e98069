package message

// PropertiesLimit is the size of the largest set of MQTT 5 properties that is read.
const PropertiesLimit = 128 << 10

// Fault is why a message cannot be used.
type Fault byte

// The faults. A message with a fault has its topic, and must still be acknowledged.
const (
	NoFault Fault = iota
	PayloadTooLarge
	PropertiesTooLarge
	PropertiesMalformed
)

// Incoming is a message as a connection hands it over, with what delivery needs to know about it.
type Incoming struct {
	Message Message
	// Receipt is empty at QoS 0.
	Receipt Receipt
	// Size is the length of topic, properties and payload. With a fault, it is the length of the part at fault.
	Size  int
	Fault Fault
	// Urgent is true if the message must not wait for a batch to fill. Either it has waited
	// in the socket already, or the broker may send no more until it gets acknowledgements.
	Urgent bool
	// Redelivered is true if the message was handed over before. It only needs its acknowledgement.
	Redelivered bool
	// SubscriptionID is MQTT 5's subscription identifier, or 0.
	SubscriptionID int
}

// Receipt identifies a QoS 1 or 2 message until it is acknowledged.
// All but Connection means the same in every process, so it can be stored.
type Receipt struct {
	// Connection brought the message. No other may acknowledge it, since a later one may reuse the packet ID.
	Connection Acknowledger
	// Digest is a hash of the topic and the payload.
	Digest uint64
	// Number counts the new messages of the client from 1. It is 0 for a redelivery.
	Number   uint64
	PacketID uint16
	QoS      byte
	// ReusedEarly is true if the packet ID's previous message was recent.
	// The broker then hands out the lowest free ID, as HiveMQ does, and does not count up.
	ReusedEarly bool
}

// PastSession is what earlier receivers have taken from a session at the broker.
type PastSession struct {
	// Receipts has the last one for each packet ID.
	Receipts []Receipt
	// Count is the highest number so far. No message with a number above Exported has been acknowledged.
	Count, Exported uint64
}

// Acknowledger is the connection that brought a message.
type Acknowledger interface {
	// Acknowledge tells the broker that the messages are dealt with. The receipts are in the order of arrival.
	Acknowledge(receipts []Receipt)
	// Forget is for a message that was not taken. When the broker sends it again, it counts as new.
	Forget(receipt Receipt)
}

// Acknowledge passes each run of receipts to the connection that they came from.
func Acknowledge(receipts []Receipt) {
	start := 0
	for i, receipt := range receipts {
		isLastOfRun := i+1 == len(receipts) || receipts[i+1].Connection != receipt.Connection
		if isLastOfRun {
			receipt.Connection.Acknowledge(receipts[start : i+1])
			start = i + 1
		}
	}
}

// TurnAway is for a message that is not taken, and so stays with the broker.
func (in *Incoming) TurnAway() {
	// The first copy of a redelivered message was taken, so its receipt still holds.
	if in.Receipt.Connection != nil && !in.Redelivered {
		in.Receipt.Connection.Forget(in.Receipt)
	}
}
