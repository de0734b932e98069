package engine

// emitter makes the output of one rule. It stages all until the rule has finished, so that a rule that fails gives nothing.
type emitter interface {
	// admit reports whether anything is left that could give output.
	admit(*tally) bool
	// stage works on the element at hand. A failure that it returns is the rule's.
	stage(*run) *Failure
	// commit hands on what was staged.
	commit(*run)
	// discard forgets what was staged, whether or not it was committed.
	discard()
	// silence ends what subjects of the rule keep alive.
	silence(r *run, subjects []*subject, reach reach)
}

// reach says which of a subject's held series end.
type reach uint8

const (
	ofTopic reach = iota
	// ofTopicButPresence is for a message that has no reading, and is still a sign of life.
	ofTopicButPresence
	ofAllTopics
)

// itemless is for emitters that are admitted with their rule, and keep nothing alive.
type itemless struct{}

func (itemless) admit(*tally) bool               { return true }
func (itemless) silence(*run, []*subject, reach) {}

// maxKeptStaged bounds the buffers that are kept from one message to the next.
const maxKeptStaged = 1024

// emptied keeps a buffer for the next message, unless a large one has blown it up.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > maxKeptStaged {
		return nil
	}
	// What was staged refers to its payload.
	clear(buffer)
	return buffer[:0]
}
