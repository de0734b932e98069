package mqtt

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
)

// Each client ID that is made here has 23 letters and digits, which every broker must accept.
const clientIDPrefix = "mqtt2otel"

// DefaultClientID returns the ID of a receiver whose config names none.
func DefaultClientID(host string, receiver component.ID) string {
	return hashedClientID(host + "/" + receiver.String())
}

// movedClientID returns the ID for a receiver whose default ID another client uses too.
func movedClientID(defaultID string, filters []string) string {
	return hashedClientID(defaultID + "\x00" + strings.Join(slices.Sorted(slices.Values(filters)), "\x00"))
}

func hashedClientID(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%x", clientIDPrefix, sum[:7])
}

func randomClientID() string {
	return clientIDPrefix + rand.Text()[:14]
}
