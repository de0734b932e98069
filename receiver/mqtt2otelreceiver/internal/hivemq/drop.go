// Package hivemq reads the lines that a HiveMQ broker logs about dropped
// messages, and finds the extension config entry behind a consumer ID.
package hivemq

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Kind says who was to receive a dropped message.
type Kind string

// The receivers that a drop line can name.
const (
	KindConsumer    Kind = "consumer" // an Enterprise Extension
	KindClient      Kind = "client"
	KindSharedGroup Kind = "shared_group"
)

// Drop is one line about a dropped message. Its texts may be slices of that line.
type Drop struct {
	// Line is the broker's line, without any JSON around it.
	Line string
	// Time is in ISO 8601, or empty if the line has none.
	Time     string
	Kind     Kind
	Consumer string
	// PacketType is set in place of Topic and QoS for a packet other than PUBLISH.
	PacketType string
	Topic      string
	QoS        int
	// Reason is the broker's text without byte counts and full stop.
	Reason string
	Code   ReasonCode
	// Size and Max are in bytes, and valid if HasSize.
	HasSize   bool
	Size, Max int64
}

// SharedGroup returns the name and the topic filter of the shared subscription that lost the message, if one did.
func (d *Drop) SharedGroup() (name, filter string) {
	if d.Kind == KindSharedGroup {
		name, filter, _ = strings.Cut(d.Consumer, "/")
	}
	return name, filter
}

var (
	// ErrOtherLine is the result for a line that is not about a drop.
	ErrOtherLine = errors.New("the line is not about a dropped message")
	// ErrDamagedLine is the result for a drop line that cannot be trusted.
	ErrDamagedLine = errors.New("the drop line is cut short, joined to another, or in an unknown form")
)

const (
	padding        = " \t\r\n\x00"
	dropOpening    = "Outgoing"
	dropMarker     = " was dropped. Receiving "
	reasonLabel    = ", reason: "
	publishSubject = "Outgoing publish message"
	packetSubject  = "Outgoing MQTT packet"
	// clientEvent opens the messages about connects and disconnects. They quote the client ID, which could imitate a drop line.
	clientEvent = "Client ID: "
)

var colorCodes = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

var kinds = map[string]Kind{
	"consumer":                  KindConsumer,
	"client":                    KindClient,
	"shared subscription group": KindSharedGroup,
}

// ParseLine reads one plain line of event.log, whatever the layout puts before the
// message. Nothing in the line is quoted, so it is split at its labels: the ID
// from the left, and the parts that the broker alone writes from the right.
func ParseLine(line string) (Drop, error) {
	prefix, mentionsDrop := textBeforeDrop(line)
	if !mentionsDrop || strings.Contains(prefix, clientEvent) {
		return Drop{}, ErrOtherLine
	}
	if drop, ok := parseDrop(line); ok {
		return drop, nil
	}
	// The line may be copied from a web page or from colored output. It is cleaned only now, since a topic may have such characters.
	cleaned := colorCodes.ReplaceAllString(strings.ReplaceAll(line, "\u00a0", " "), "")
	if drop, ok := parseDrop(cleaned); ok {
		return drop, nil
	}
	return Drop{}, ErrDamagedLine
}

// textBeforeDrop is the quick test that most other lines fail.
func textBeforeDrop(line string) (prefix string, mentionsDrop bool) {
	prefix, message, _ := strings.Cut(line, dropOpening)
	return prefix, strings.Contains(message, "dropped")
}

func parseDrop(line string) (Drop, bool) {
	head, rest, _ := strings.Cut(line, dropMarker)
	label, rest, _ := strings.Cut(rest, ": ")
	drop := Drop{Line: strings.Trim(line, padding), Time: findTime(head), Kind: kinds[label]}
	target, reason, ok := cutLast(rest, reasonLabel)
	if !ok || drop.Kind == "" || strings.Contains(rest, dropMarker) {
		return Drop{}, false
	}
	switch {
	case strings.HasSuffix(head, publishSubject):
		ok = drop.readPublish(target)
	case strings.HasSuffix(head, packetSubject):
		ok = drop.readPacket(target)
	default:
		return Drop{}, false
	}
	ok = ok && drop.readReason(reason)
	return drop, ok
}

// ParsePasted reads what an operator pasted: a whole drop line, or a
// consumer ID, perhaps with the label, quotes or comma around it. Consumer is empty if there is neither.
func ParsePasted(text string) Drop {
	damaged := false
	for drop, err := range Drops(text) {
		if err == nil {
			return drop
		}
		damaged = true
	}
	if _, after, found := strings.Cut(text, "consumer: "); found {
		text = after
	} else if damaged {
		return Drop{}
	}
	text, _, _ = strings.Cut(text, ", topic:")
	return Drop{Kind: KindConsumer, Consumer: strings.Trim(text, " \t\r\n,\"'`")}
}

func (d *Drop) readPublish(text string) bool {
	text, qos, _ := cutLast(text, ", qos: ")
	if qos != "0" && qos != "1" && qos != "2" {
		return false
	}
	d.QoS = int(qos[0] - '0')
	var ok bool
	d.Consumer, d.Topic, ok = strings.Cut(text, ", topic: ")
	return ok
}

func (d *Drop) readPacket(text string) bool {
	d.Consumer, d.PacketType, _ = cutLast(text, ", messageType: ")
	return d.PacketType != ""
}

func (d *Drop) readReason(text string) bool {
	text, hasStop := strings.CutSuffix(strings.TrimRight(text, padding), ".")
	var counts string
	d.Reason, counts, d.HasSize = strings.Cut(text, ", size: ")
	d.Code = reasonCode(d.Reason, d.PacketType != "")
	if !d.HasSize {
		// An unknown reason without its full stop may be a known one that was cut short.
		return d.Reason != "" && (hasStop || d.Code != ReasonOther)
	}
	size, limit, _ := strings.Cut(counts, ", max: ")
	var sizeOK, maxOK bool
	d.Size, sizeOK = parseBytes(size)
	d.Max, maxOK = parseBytes(limit)
	return sizeOK && maxOK
}

// parseBytes reads "52,428,800 bytes". Bytes are whole, so any mark between digits is a group separator.
func parseBytes(text string) (int64, bool) {
	number, ok := strings.CutSuffix(text, " bytes")
	digits := make([]byte, 0, 32)
	for _, char := range number {
		switch char {
		case ',', '.', '\'', '’', ' ', '\u00a0', '\u202f':
		default:
			ok = ok && '0' <= char && char <= '9'
			digits = append(digits, byte(char))
		}
	}
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return n, ok && err == nil
}

// cutLast is strings.Cut at the last separator. It searches forwards, which the runtime does much faster.
func cutLast(text, separator string) (before, after string, found bool) {
	end := -1
	for start := 0; ; {
		i := strings.Index(text[start:], separator)
		if i < 0 {
			break
		}
		end = start + i
		start = end + len(separator)
	}
	if end < 0 {
		return text, "", false
	}
	return text[:end], text[end+len(separator):], true
}
