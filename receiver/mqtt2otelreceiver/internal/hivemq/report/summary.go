package report

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/hivemq"
)

const (
	// maxLineLength leaves room for the longest ID and topic that MQTT allows.
	maxLineLength = 256 << 10

	// The budgets hold about 10,000 consumers and 40,000 topics of usual lengths.
	consumerBudget = 4 << 20
	consumerCost   = 256
	topicBudget    = 6 << 20
	topicCost      = 96
	// maxReasons is for each consumer. Drops for further reasons are only counted.
	maxReasons = 16
	reasonCost = 96
)

var (
	gzipMagic = []byte{0x1f, 0x8b}
	kindOrder = []hivemq.Kind{hivemq.KindConsumer, hivemq.KindClient, hivemq.KindSharedGroup}
)

// Summary adds up the drops of any number of logs in bounded memory.
type Summary struct {
	totals    Totals
	byKind    map[hivemq.Kind]int64
	period    period
	consumers *tally[consumerTally]
	// topics is grouped by the serial of a consumer.
	topics *tally[struct{}]
}

type consumerTally struct {
	serial          int64
	period          period
	reasons         []ReasonReport
	unlistedReasons int64
}

// period holds its times as they were logged, since the zone of most is not known.
type period struct {
	first, last     []byte
	firstAt, lastAt time.Time
}

// NewSummary returns an empty Summary.
func NewSummary() *Summary {
	return &Summary{
		byKind:    map[hivemq.Kind]int64{},
		consumers: newTally[consumerTally](consumerBudget, consumerCost),
		topics:    newTally[struct{}](topicBudget, topicCost),
	}
}

// Read adds one log, plain or gzipped. After an error, the lines before it still count.
func (s *Summary) Read(name string, log io.Reader) error {
	buffered := bufio.NewReaderSize(log, maxLineLength)
	log = buffered
	magic, err := buffered.Peek(len(gzipMagic))
	if bytes.Equal(magic, gzipMagic) {
		log, err = gzip.NewReader(buffered)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return s.readLines(name, transform.NewReader(log, unicode.BOMOverride(transform.Nop)))
}

func (s *Summary) readLines(name string, log io.Reader) error {
	blocks := bufio.NewScanner(log)
	blocks.Buffer(make([]byte, maxLineLength), maxLineLength)
	blocks.Split(scanWholeLines)
	place := Place{File: name}
	inLongLine := false
	for blocks.Scan() {
		// The block is not copied, to spare the garbage collector. Text that is kept must be cloned.
		block := unsafe.String(unsafe.SliceData(blocks.Bytes()), len(blocks.Bytes()))
		for line := range hivemq.Lines(block) {
			tooLong := len(line) == maxLineLength
			if !inLongLine {
				place.Line++
				s.totals.Lines++
				if tooLong {
					s.totals.TooLong.add(place)
				} else {
					s.addLine(line, place)
				}
			}
			inLongLine = tooLong
		}
	}
	return blocks.Err()
}

// scanWholeLines is a bufio.SplitFunc that gives all the lines that have ended, or else a full buffer.
func scanWholeLines(data []byte, atEOF bool) (advance int, block []byte, err error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	switch {
	case atEOF:
		end = len(data)
	case end == 0 && len(data) == maxLineLength:
		end = cmp.Or(bytes.LastIndexByte(data, '\r')+1, len(data))
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

func (s *Summary) addLine(line string, place Place) {
	for drop, err := range hivemq.Drops(line) {
		if err != nil {
			s.totals.Damaged.add(place)
		} else {
			s.addDrop(drop)
		}
	}
}

func (s *Summary) addDrop(drop hivemq.Drop) {
	s.totals.Drops++
	s.byKind[drop.Kind]++
	row := s.consumers.add(int64(slices.Index(kindOrder, drop.Kind)), drop.Consumer)
	consumer := &row.value
	if row.count == 1 {
		consumer.serial = s.totals.Drops
	}
	if drop.Time == "" {
		s.totals.Untimed++
	} else {
		at := drop.Instant()
		consumer.period.extend(drop.Time, at)
		s.period.extend(drop.Time, at)
	}
	s.consumers.charge(row, consumer.addReason(&drop))
	if drop.PacketType == "" {
		s.topics.add(consumer.serial, drop.Topic)
	}
}

// addReason returns the bytes of memory that it took. One reason has a row for
// each max, since nothing else tells a consumer's own limit from the broker's.
func (c *consumerTally) addReason(drop *hivemq.Drop) (cost int) {
	i := slices.IndexFunc(c.reasons, func(r ReasonReport) bool {
		return r.Reason == drop.Reason && r.Code == drop.Code && r.Max == drop.Max
	})
	if i < 0 {
		if len(c.reasons) == maxReasons {
			c.unlistedReasons++
			return 0
		}
		i = len(c.reasons)
		cost = reasonCost + len(drop.Reason)
		c.reasons = append(c.reasons, ReasonReport{Reason: strings.Clone(drop.Reason), Code: drop.Code, Max: drop.Max})
	}
	c.reasons[i].Drops++
	c.reasons[i].PeakSize = max(c.reasons[i].PeakSize, drop.Size)
	return cost
}

func (p *period) extend(text string, at time.Time) {
	if p.first == nil || at.Before(p.firstAt) {
		p.first = append(p.first[:0], text...)
		p.firstAt = at
	}
	if p.last == nil || at.After(p.lastAt) {
		p.last = append(p.last[:0], text...)
		p.lastAt = at
	}
}
