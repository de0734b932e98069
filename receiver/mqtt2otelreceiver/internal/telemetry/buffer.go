package telemetry

// maxReused is twice the records of a full batch.
const maxReused = 1 << 14

// Reused empties a buffer for its next use, and lets go of one that a large message has blown up.
func Reused[T any](buffer []T) []T {
	if cap(buffer) > maxReused {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}
