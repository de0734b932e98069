package sparkplug

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"strings"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/value"
)

// compressedUUID marks a payload whose body holds the real one.
const compressedUUID = "SPBV1.0_COMPRESSED"

// payload is the outer level of a message. Its metrics stay encoded.
type payload struct {
	encoded, body []byte
	timestamp     uint64
	seq           optional
	isCompressed  bool
}

// openPayload parses a message, and inflates it to at most maxSize bytes if it is compressed.
func openPayload(encoded []byte, maxSize int) (payload, error) {
	outer, err := parsePayload(encoded)
	if err != nil {
		return payload{}, err
	}
	if !outer.isCompressed {
		return outer, nil
	}
	inflated, err := outer.inflate(maxSize)
	if err != nil {
		return payload{}, err
	}
	inner, err := parsePayload(inflated)
	if err != nil {
		return payload{}, err
	}
	if inner.isCompressed {
		return payload{}, fmt.Errorf("%w: it is compressed twice", errMalformed)
	}
	inner.timestamp = cmp.Or(inner.timestamp, outer.timestamp)
	inner.seq = cmp.Or(inner.seq, outer.seq)
	return inner, nil
}

func parsePayload(encoded []byte) (payload, error) {
	p := payload{encoded: encoded}
	r := reader{rest: encoded}
	for r.next() {
		switch r.number {
		case payloadTimestamp:
			p.timestamp = r.varint()
		case payloadSeq:
			p.seq = some(r.varint())
		case payloadUUID:
			p.isCompressed = string(r.bytes()) == compressedUUID
		case payloadBody:
			p.body = r.bytes()
		}
	}
	return p, r.err
}

// find returns the value of the first metric with a name, or no value.
func (p *payload) find(name string) rawValue {
	r := reader{rest: p.encoded}
	for r.seek(payloadMetrics) {
		var m metric
		err := m.parse(r.bytes())
		if err == nil && string(m.name) == name && !m.isNull {
			return m.raw
		}
	}
	return rawValue{}
}

// bdSeq returns the number that ties a node's death to its birth.
func (p *payload) bdSeq() optional {
	raw := p.find(bdSeqName)
	return optional{value: raw.bits, isSet: raw.isInteger()}
}

func (p *payload) inflate(maxSize int) ([]byte, error) {
	algorithm := "DEFLATE"
	if raw := p.find("algorithm"); raw.slot == stringSlot {
		algorithm = strings.ToUpper(string(raw.content))
	}
	var inflater io.Reader
	var err error
	switch algorithm {
	case "GZIP":
		inflater, err = gzip.NewReader(bytes.NewReader(p.body))
	case "DEFLATE":
		// Eclipse Tahu sends zlib's framing under this name.
		inflater, err = zlib.NewReader(bytes.NewReader(p.body))
	default:
		return nil, fmt.Errorf("%w: its compression algorithm is neither GZIP nor DEFLATE", errMalformed)
	}
	var inflated []byte
	if err == nil {
		inflated, err = io.ReadAll(io.LimitReader(inflater, int64(maxSize)+1))
	}
	switch {
	case len(inflated) > maxSize:
		return nil, fmt.Errorf("%w: it inflates past limits.payload_size (%d bytes)", value.ErrTooLarge, maxSize)
	case err != nil:
		return nil, fmt.Errorf("the payload's body does not inflate as %s: %w", algorithm, err)
	}
	return inflated, nil
}
