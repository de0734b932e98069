package delivery

import (
	"context"
	"slices"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/rules/output"
)

const (
	// splitBudget is how many parts in a row may be refused. Past it, the backend seems to refuse everything.
	splitBudget = 32
	// Such a backend is probed with single messages: one for each messagesPerProbe
	// that come, and at most maxProbes for a batch.
	messagesPerProbe = 16
	maxProbes        = 3
	// fullQueuePatience is the number of retries before a full queue is offered less.
	// A queue on disk says that it is full to a request that could never fit.
	fullQueuePatience = 3
	// growAfter is the number of cuts after which a size limit is doubled, in case it no longer holds.
	growAfter = 256
)

// splitter delivers the batches of one kind. It cuts those that are refused for
// their size or content in halves, so that only the messages at fault are lost.
type splitter struct {
	sender *sender
	// lose hears of each part that is given up.
	lose func(output.Batch, intake.Reason)

	// limit is the largest size to send, and cuts counts those made for it.
	limit, cuts int
	// refusedParts counts those since the last accepted request.
	refusedParts int
	// probeCredit is in messages.
	probeCredit int
	// suspects are parts of the batch at hand that were refused when the budget was spent.
	suspects []suspect
	// tookSome is true once a part of the batch at hand was accepted.
	tookSome bool
}

type suspect struct {
	batch output.Batch
	reply reply
}

// result is how a part fared.
type result struct {
	// whole is true if all of it was accepted, and prompt if its first accepted request needed no retry.
	whole, prompt bool
}

func newSplitter(sender *sender, lose func(output.Batch, intake.Reason)) *splitter {
	return &splitter{sender: sender, lose: lose, limit: output.MaxSize}
}

// deliver returns once each part of the batch is accepted or lost. Its only error is errInterrupted.
func (s *splitter) deliver(ctx context.Context, batch output.Batch) error {
	defer func() { s.suspects, s.tookSome = nil, false }()
	defer s.sender.setStall(Stall{})
	for range batch.Messages() {
		if s.probeCredit == maxProbes*messagesPerProbe {
			break
		}
		s.probeCredit++
	}
	_, err := s.offer(ctx, batch, fullQueuePatience)
	// A run of bad messages can spend the budget too. Any success since shows that it was one.
	for probes := 0; err == nil && len(s.suspects) > 0; {
		switch {
		case s.maySplit():
			next := s.suspects[0]
			s.suspects = s.suspects[1:]
			_, err = s.offer(ctx, next.batch, fullQueuePatience)
		case probes < maxProbes && s.probeCredit >= messagesPerProbe:
			probes++
			s.probeCredit -= messagesPerProbe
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
		return result{whole: head.whole && tail.whole, prompt: head.prompt}, err
	}
	r, err := s.sender.send(ctx, batch, patience)
	if err != nil {
		return result{}, err
	}
	if r.answer == accepted {
		s.refusedParts, s.tookSome = 0, true
		return result{whole: true, prompt: r.retries == 0}, nil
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
		return result{}, nil
	case r.answer == queueFull:
		patience = 0
	case !s.maySplit():
		s.suspects = append(s.suspects, suspect{batch, r})
		return result{}, nil
	default:
		// Both halves are charged now, and a success wipes the slate.
		s.refusedParts += 2
		s.sender.log("The pipeline refused a batch for its size or content; sending it in parts", batch.Signal(), r.err)
	}
	head, tail, err := s.offerBoth(ctx, first, second, patience)
	whole := head.whole && tail.whole
	// Only success shows that size was the cause.
	if r.answer == tooLarge && whole || r.answer == queueFull && head.prompt {
		s.limit = min(s.limit, batch.Size()*3/4)
	}
	return result{whole: whole, prompt: head.prompt}, err
}

// maySplit is true within the budget, and for any batch of which the backend has taken a part.
func (s *splitter) maySplit() bool {
	return s.refusedParts < splitBudget || s.tookSome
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
