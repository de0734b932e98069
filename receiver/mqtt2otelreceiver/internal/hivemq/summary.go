package hivemq

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

const (
	// MaxLineLength leaves room for the longest ID and topic that MQTT allows.
	MaxLineLength = 256 << 10

	// The budgets hold about 10,000 consumers and 40,000 topics of usual lengths.
	consumerBudget, consumerCost = 4 << 20, 256
	topicBudget, topicCost       = 6 << 20, 96
	// maxReasons is for each consumer. Drops for further reasons are only counted.
	maxReasons, reasonCost = 16, 96
)

var (
	gzipMagic = []byte{0x1f, 0x8b}
	kindOrder = []Kind{KindConsumer, KindClient, KindSharedGroup}
)

// Summary adds up the drops of any number of logs in bounded memory.
type Summary struct {
	totals    Totals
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

// period holds times as logged. Their texts sort by time, and unlike parsed times they need no zone.
type period struct {
	first, last []byte
}

// NewSummary returns an empty Summary.
func NewSummary() *Summary {
	return &Summary{
		consumers: newTally[consumerTally](consumerBudget, consumerCost),
		topics:    newTally[struct{}](topicBudget, topicCost),
	}
}

// Read adds one log, plain or gzipped. After an error, the lines before it still count.
func (s *Summary) Read(name string, log io.Reader) error {
	buffered := bufio.NewReaderSize(log, MaxLineLength)
	log = buffered
	magic, err := buffered.Peek(len(gzipMagic))
	if bytes.Equal(magic, gzipMagic) {
		log, err = gzip.NewReader(buffered)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return s.readLines(name, bufio.NewReaderSize(withoutBOM(log), MaxLineLength))
}

func (s *Summary) readLines(name string, lines *bufio.Reader) error {
	for place := (Place{File: name, Line: 1}); ; place.Line++ {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 {
			s.totals.Lines++
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			s.totals.TooLong.add(place)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
		} else {
			s.addLine(string(line), place)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *Summary) addLine(line string, place Place) {
	drop, err := ParseLine(line)
	if err != nil {
		if errors.Is(err, ErrDamagedLine) {
			s.totals.Damaged.add(place)
		}
		return
	}
	s.totals.Drops++
	row := s.consumers.add(int64(slices.Index(kindOrder, drop.Kind)), drop.Consumer)
	consumer := &row.value
	if row.count == 1 {
		consumer.serial = s.totals.Drops
	}
	if drop.Time == "" {
		s.totals.Untimed++
	} else {
		consumer.period.extend(drop.Time)
		s.period.extend(drop.Time)
	}
	s.consumers.charge(row, consumer.addReason(&drop))
	if drop.PacketType == "" {
		s.topics.add(consumer.serial, drop.Topic)
	}
}

// addReason returns the bytes of memory that it took. One reason has a row for
// each max, since nothing else tells a consumer's own limit from the broker's.
func (c *consumerTally) addReason(drop *Drop) (cost int) {
	i := slices.IndexFunc(c.reasons, func(r ReasonReport) bool {
		return r.Reason == drop.Reason && r.Code == drop.Code && r.Max == drop.Max
	})
	if i < 0 {
		if len(c.reasons) == maxReasons {
			c.unlistedReasons++
			return 0
		}
		i, cost = len(c.reasons), reasonCost+len(drop.Reason)
		c.reasons = append(c.reasons, ReasonReport{Reason: strings.Clone(drop.Reason), Code: drop.Code, Max: drop.Max})
	}
	c.reasons[i].Drops++
	c.reasons[i].PeakSize = max(c.reasons[i].PeakSize, drop.Size)
	return cost
}

func (p *period) extend(time string) {
	if p.first == nil || time < string(p.first) {
		p.first = append(p.first[:0], time...)
	}
	if time > string(p.last) {
		p.last = append(p.last[:0], time...)
	}
}
