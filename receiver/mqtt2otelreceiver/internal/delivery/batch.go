package delivery

import (
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/delivery/intake"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/message"
	"github.com/mqtt2otel/collector/receiver/mqtt2otelreceiver/internal/output"
)

// usualExport is the part of an export with no refusal that counts towards timeouts, so that they pass with a slow backend too.
const usualExport = time.Second

// batch is the messages between two flushes of the engine. A Loop has two: the rules fill one while the other is exported.
type batch struct {
	entries []*intake.Entry
	// consumers has the consumer of each entry that the engine has read.
	consumers []int
}

// fill runs the rules on the waiting messages, and starts the export of each batch that gets full.
func (l *Loop) fill(now time.Time) error {
	l.taken = l.set.Buffer.Take(l.taken[:0])
	l.meter.Count(len(l.taken), now)
	for i, entry := range l.taken {
		l.process(entry)
		if !l.set.Engine.Full() {
			continue
		}
		if err := l.startExport(); err != nil {
			l.taken = l.taken[i+1:]
			return err
		}
	}
	clear(l.taken)
	l.taken = l.taken[:0]
	return nil
}

func (l *Loop) process(entry *intake.Entry) {
	l.filling.entries = append(l.filling.entries, entry)
	if entry.Consumer == intake.NoConsumer {
		return
	}
	for _, topic := range entry.LostBefore() {
		l.set.Engine.Lost(topic, entry.Message.Received)
		l.set.Store.NoteChange()
	}
	l.set.Engine.Process(&entry.Message)
	if l.set.Engine.WasUnread() {
		// Its content is someone else's, and may be secret. Only its time has moved the state on.
		l.set.Store.NoteMessage(&message.Message{Topic: entry.Message.Topic, Received: entry.Message.Received})
	} else {
		l.set.Store.NoteMessage(&entry.Message)
	}
	l.filling.consumers = append(l.filling.consumers, entry.Consumer)
}

// canExport reports whether some messages wait only for startExport.
func (l *Loop) canExport() bool {
	return l.export == nil && len(l.filling.entries) > 0
}

// startExport waits for the last export, and starts that of what the engine has gathered since.
// It commits first, or a crash could take a counter below what the backend has seen.
func (l *Loop) startExport() error {
	if err := l.awaitExport(); err != nil {
		return err
	}
	gathered := l.flush()
	l.set.Store.Commit(gathered)
	l.filling, l.exporting = l.exporting, l.filling
	return l.send(gathered)
}

// flush ends the batch that is being filled. The Store hears of its receipts only now, or it would count them with the last export.
func (l *Loop) flush() []output.Batch {
	for _, entry := range l.filling.entries {
		if entry.Message.QoS > 0 {
			l.set.Store.NoteReceipt(entry.Receipt)
		}
	}
	return l.set.Engine.Flush()
}

// send hands output to the exporter. The rules may fill the next batch meanwhile,
// but not if the state is stored, since a checkpoint must hold nothing that is not committed.
func (l *Loop) send(gathered []output.Batch) error {
	l.export = &export{unsent: gathered}
	if !l.set.Store.IsDurable() {
		l.exporter.exports <- l.export
		return nil
	}
	// The rules may well be edited before an outage ends, and could then not run the journal again.
	l.export.onOutage = l.set.Store.Checkpoint
	l.exporter.exports <- l.export
	return l.awaitExport()
}

// awaitExport waits for the export that is under way, if there is one.
func (l *Loop) awaitExport() error {
	if l.export == nil {
		return nil
	}
	return l.finishExport(<-l.exporter.results)
}

// settle exports and acknowledges all messages that the rules have read.
func (l *Loop) settle() error {
	if len(l.filling.entries) > 0 {
		if err := l.startExport(); err != nil {
			return err
		}
	}
	return l.awaitExport()
}

// finishExport takes the exporter's result. On success it counts the messages that lost data, and acknowledges all.
func (l *Loop) finishExport(result error) error {
	done := l.export
	l.export = nil
	if result != nil {
		l.unsent = slices.Clone(done.unsent)
		return result
	}
	l.excuseWait(done)
	l.set.Store.Exported()
	for index, reason := range done.lost {
		l.set.Drops.Count(l.exporting.consumers[index], reason)
	}
	l.acknowledge(l.exporting.entries)
	l.exporting = batch{entries: l.exporting.entries[:0], consumers: l.exporting.consumers[:0]}
	return nil
}

// excuseWait keeps the time of an export out of the timeouts, since the broker may have held messages back meanwhile.
func (l *Loop) excuseWait(done *export) {
	start := done.start
	if !done.wasRefused {
		start = start.Add(usualExport)
	}
	if done.end.After(start) {
		l.set.Engine.Excuse(start, done.end)
		l.set.Store.NoteChange()
	}
}

// acknowledge acknowledges entries and frees their memory.
func (l *Loop) acknowledge(entries []*intake.Entry) {
	l.receipts = l.receipts[:0]
	for _, entry := range entries {
		if entry.Message.QoS > 0 {
			l.receipts = append(l.receipts, entry.Receipt)
		}
	}
	l.set.Buffer.Release(entries)
	message.Acknowledge(l.receipts)
	clear(entries)
	clear(l.receipts)
}

// abandon accounts for the messages that shutdown left undelivered. What the rules have made of them is left in l.unsent.
func (l *Loop) abandon() {
	l.unsent = append(l.unsent, l.flush()...)
	var dropped, unacknowledged int
	left := slices.Concat(l.exporting.entries, l.filling.entries, l.taken)
	for len(left) > 0 || l.set.Buffer.State().Waiting {
		for _, entry := range left {
			if entry.Message.QoS > 0 {
				unacknowledged++
			} else {
				dropped++
				l.set.Drops.Count(entry.Consumer, intake.Shutdown)
			}
		}
		l.set.Buffer.Release(left)
		left = l.set.Buffer.Take(left[:0])
	}
	l.set.Logger.Warn("Stopped before the pipeline had accepted everything",
		zap.Int("qos0_dropped", dropped), zap.Int("left_unacknowledged", unacknowledged))
}
