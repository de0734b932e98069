package delivery

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

const (
	// splitBudget is how many parts in a row may be refused. Past it, the backend seems to refuse everything.
	splitBudget = 32
	// Such a backend is probed with single messages: savedProbes at first, which get past a run of
	// bad ones. Then each messagesPerProbe that come earn one more, up to probesPerBatch.
	messagesPerProbe = 16
	probesPerBatch   = 16
	savedProbes      = 64
	// fullQueuePatience is the number of retries before a full queue is offered less.
	// A queue on disk says that it is full to a request that could never fit.
	fullQueuePatience = 3
	// growAfter is the number of cuts after which a size limit is doubled, in case it no longer holds.
	growAfter = 256
)

// splitter delivers the batches of one kind. It cuts those that are refused for
// their size or content in halves, so that only the messages at fault are lost.
//
// An exporter that refuses everything hides the successes of another, which then
// show only as fewer objections. So each number of objections has its own budget.
type splitter struct {
	sender *sender
	// lose hears of each part that is given up.
	lose func(output.Batch, intake.Reason)

	// limit is the largest size to send, and cuts counts those made for it.
	limit, cuts int
	// refusedParts counts them by their objections, since the last request that met with fewer.
	refusedParts map[int]int
	// probeDebt is the number of messages that must come to make up for past probes.
	probeDebt int
	// suspects are parts of the batch at hand that were refused when the budget was spent.
	suspects []suspect
	// fewest is the least number of objections to any part of the batch at hand.
	fewest int
}

type suspect struct {
	batch output.Batch
	reply reply
}

// result is how a part fared.
type result struct {
	// fits is true if none of it stayed too large, and prompt if its first accepted request needed no retry.
	fits, prompt bool
}

func newSplitter(sender *sender, lose func(output.Batch, intake.Reason)) *splitter {
	return &splitter{sender: sender, lose: lose, limit: output.MaxSize, refusedParts: map[int]int{}}
}

// deliver returns once each part of the batch is accepted or lost. Its only error is errInterrupted.
func (s *splitter) deliver(ctx context.Context, batch output.Batch) error {
	s.fewest = math.MaxInt
	defer func() { s.suspects = nil }()
	defer s.sender.setStall(Stall{})
	least := max(0, s.probeDebt-probesPerBatch*messagesPerProbe)
	for range batch.Messages() {
		if s.probeDebt == least {
			break
		}
		s.probeDebt--
	}
	_, err := s.offer(ctx, batch, fullQueuePatience)
	// A run of bad messages can spend the budget too. Any success since shows that it was one.
	for err == nil && len(s.suspects) > 0 {
		switch at := slices.IndexFunc(s.suspects, func(other suspect) bool { return s.maySplit(other.reply) }); {
		case at >= 0:
			next := s.suspects[at]
			s.suspects = slices.Delete(s.suspects, at, at+1)
			_, err = s.offer(ctx, next.batch, fullQueuePatience)
		case s.probeDebt < savedProbes*messagesPerProbe:
			s.probeDebt += messagesPerProbe
			err = s.probe(ctx)
		default:
			for _, left := range s.suspects {
				s.giveUp(left.batch, left.reply)
			}
			return nil
		}
	}
	return err
}

// offer sends a part, in pieces if it is over the limit.
func (s *splitter) offer(ctx context.Context, batch output.Batch, patience int) (result, error) {
	first, second, splits := batch.Split()
	if !splits {
		patience = forever
	} else if s.limit < output.MaxSize && batch.Size() > s.limit {
		if s.cuts++; s.cuts%growAfter == 0 {
			s.limit *= 2
		}
		head, tail, err := s.offerBoth(ctx, first, second, patience)
		return result{fits: head.fits && tail.fits, prompt: head.prompt}, err
	}
	r, err := s.sender.send(ctx, batch, patience)
	if err != nil {
		return result{}, err
	}
	if !r.answer.temporary() {
		s.fewest = min(s.fewest, r.objections)
		maps.DeleteFunc(s.refusedParts, func(objections, _ int) bool { return objections > r.objections })
	}
	if r.answer == accepted {
		return result{fits: true, prompt: r.retries == 0}, nil
	}
	return s.resolve(ctx, batch, r)
}

func (s *splitter) offerBoth(ctx context.Context, first, second output.Batch, patience int) (head, tail result, err error) {
	if head, err = s.offer(ctx, first, patience); err == nil {
		tail, err = s.offer(ctx, second, fullQueuePatience)
	}
	return head, tail, err
}

// resolve deals with a part that was refused.
func (s *splitter) resolve(ctx context.Context, batch output.Batch, r reply) (result, error) {
	first, second, splits := batch.Split()
	patience := fullQueuePatience
	switch {
	case !splits || r.gaveUp || r.answer == denied:
		s.giveUp(batch, r)
		return result{fits: r.answer < tooLarge}, nil
	case r.answer == queueFull:
		patience = 0
	case !s.maySplit(r):
		s.suspects = append(s.suspects, suspect{batch, r})
		return result{fits: r.answer < tooLarge}, nil
	default:
		// Both halves are charged now, and a success wipes the slate.
		s.refusedParts[r.objections] += 2
		s.sender.log("The pipeline refused a batch for its size or content; sending it in parts", batch.Signal(), r.err)
	}
	head, tail, err := s.offerBoth(ctx, first, second, patience)
	fits := head.fits && tail.fits
	// Only parts that pass show that size was the cause.
	if r.answer == tooLarge && fits || r.answer == queueFull && head.prompt {
		s.limit = min(s.limit, batch.Size()*3/4)
	}
	return result{fits: fits, prompt: head.prompt}, err
}

// maySplit is true within the budget, and for any batch of which a backend that objects has taken a part.
func (s *splitter) maySplit(r reply) bool {
	return s.refusedParts[r.objections] < splitBudget || s.fewest < r.objections
}

// probe sends the last message of the largest suspect alone.
func (s *splitter) probe(ctx context.Context) error {
	at := 0
	for i, other := range s.suspects {
		if other.batch.Len() > s.suspects[at].batch.Len() {
			at = i
		}
	}
	var pieces []suspect
	rest := s.suspects[at].batch
	for first, second, splits := rest.Split(); splits; first, second, splits = rest.Split() {
		pieces, rest = append(pieces, suspect{first, s.suspects[at].reply}), second
	}
	s.suspects = slices.Replace(s.suspects, at, at+1, pieces...)
	_, err := s.offer(ctx, rest, forever)
	return err
}

func (s *splitter) giveUp(batch output.Batch, r reply) {
	if r.gaveUp {
		s.sender.log("The pipeline refused data and error_backoff allows no more retries; its messages are dropped", batch.Signal(), r.err)
		s.lose(batch, intake.RetriesEnded)
		return
	}
	s.sender.log("The pipeline refused data for good; its messages are dropped", batch.Signal(), r.err)
	s.lose(batch, intake.Refused)
}
