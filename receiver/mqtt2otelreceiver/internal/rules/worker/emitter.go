package worker

// emitter makes the output of one rule. It stages all of it until the rule has finished, so that a rule that fails gives nothing.
type emitter interface {
	// admit reports whether anything is left that could give output.
	admit(*tally) bool
	// stage works on the element at hand. A failure that it returns is the rule's.
	stage(*run) *failure
	// commit hands on what was staged.
	commit(*run)
	// discard forgets what was staged, whether or not it was committed.
	discard()
}

// itemless is for emitters that are admitted with their rule.
type itemless struct{}

func (itemless) admit(*tally) bool { return true }

// maxKeptStaged bounds the buffers that are kept from one message to the next.
const maxKeptStaged = 1024

// emptied keeps a buffer for the next message, unless a large message has grown it.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > maxKeptStaged {
		return nil
	}
	// What was staged would keep its payload in memory.
	clear(buffer)
	return buffer[:0]
}
