package delivery

import (
	"context"
	"math"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

const (
	// singlyAfter is the number of refusals in a row after which messages are sent one by one, until one is accepted.
	// Halving a run of bad messages would take two requests for each, and send each of them many times.
	singlyAfter = 32
	// fullQueueRetries is the number of retries before a full queue is offered less.
	// A queue on disk says that it is full to a request that could never fit.
	fullQueueRetries = 3
	// growAfter is the number of cuts after which a size limit is doubled, in case it no longer holds.
	growAfter = 256
)

// splitter delivers the batches of one signal. It halves a batch that is refused for its size
// or content, and goes on until each message at fault is alone. It drops only those.
type splitter struct {
	sender *sender
	// lose is called with each part that is dropped.
	lose func(output.Batch, intake.Reason)

	// sizeLimit is the largest size to send, and cuts counts the splits that were made to keep to it.
	sizeLimit, cuts int
	refusalsInARow  int
}

// outcome is what the delivery of a part shows about the size that the pipeline takes.
type outcome struct {
	// fits is true if none of the part was dropped as too large.
	fits bool
	// prompt is true if its first accepted request needed no retry.
	prompt bool
}

func newSplitter(sender *sender, lose func(output.Batch, intake.Reason)) *splitter {
	return &splitter{sender: sender, lose: lose, sizeLimit: output.MaxSize}
}

// deliver returns once each part of the batch is accepted or dropped. Its only error is errInterrupted.
func (s *splitter) deliver(ctx context.Context, batch output.Batch) error {
	defer s.sender.endBatch()
	_, err := s.offer(ctx, batch, fullQueueRetries)
	return err
}

// offer delivers a batch or a part of one. It splits beforehand if a refusal is likely.
func (s *splitter) offer(ctx context.Context, batch output.Batch, queueRetries int) (outcome, error) {
	_, _, splits := batch.Split()
	switch {
	case !splits:
		queueRetries = math.MaxInt
	case s.sizeLimit < output.MaxSize && batch.Size() > s.sizeLimit:
		s.countCut()
		return s.offerHalves(ctx, batch, queueRetries)
	case s.refusalsInARow >= singlyAfter:
		return s.offerHalves(ctx, batch, queueRetries)
	}

	r, err := s.sender.send(ctx, batch, queueRetries)
	switch {
	case err != nil:
		return outcome{}, err
	case r.answer == accepted:
		s.refusalsInARow = 0
		return outcome{fits: true, prompt: r.retries == 0}, nil
	case r.answer == noEndpoint:
		s.refusalsInARow = 0
		s.lose(batch, intake.Refused)
		return outcome{fits: true}, nil
	case r.gaveUp:
		s.sender.log("The pipeline refused data and error_backoff allows no more retries; its messages are dropped", batch.Signal(), r.err)
		s.lose(batch, intake.RetriesEnded)
		return outcome{}, nil
	case r.answer == queueFull:
		return s.splitForQueue(ctx, batch)
	case !splits:
		s.refusalsInARow++
		s.sender.log("The pipeline refused the data of a message for good; it is dropped", batch.Signal(), r.err)
		s.lose(batch, intake.Refused)
		return outcome{fits: r.answer != tooLarge}, nil
	default:
		s.refusalsInARow++
		return s.splitRefused(ctx, batch, r)
	}
}

// offerHalves delivers both halves of a batch. queueRetries applies to the first.
func (s *splitter) offerHalves(ctx context.Context, batch output.Batch, queueRetries int) (outcome, error) {
	first, second, _ := batch.Split()
	head, err := s.offer(ctx, first, queueRetries)
	if err != nil {
		return outcome{}, err
	}
	tail, err := s.offer(ctx, second, fullQueueRetries)
	return outcome{fits: head.fits && tail.fits, prompt: head.prompt}, err
}

func (s *splitter) splitRefused(ctx context.Context, batch output.Batch, refusal reply) (outcome, error) {
	s.sender.log("The pipeline refused a batch for its size or content; sending it in parts", batch.Signal(), refusal.err)
	halves, err := s.offerHalves(ctx, batch, fullQueueRetries)
	// If a single message was too large as well, the size of the batch was not the cause.
	if refusal.answer == tooLarge && halves.fits {
		s.lowerLimit(batch)
	}
	return halves, err
}

func (s *splitter) splitForQueue(ctx context.Context, batch output.Batch) (outcome, error) {
	halves, err := s.offerHalves(ctx, batch, 0)
	// If a part got in at once, the queue had room and the batch was too large for it.
	if halves.prompt {
		s.lowerLimit(batch)
	}
	return halves, err
}

func (s *splitter) lowerLimit(refused output.Batch) {
	s.sizeLimit = min(s.sizeLimit, refused.Size()*3/4)
}

func (s *splitter) countCut() {
	s.cuts++
	if s.cuts%growAfter == 0 {
		s.sizeLimit *= 2
	}
}
