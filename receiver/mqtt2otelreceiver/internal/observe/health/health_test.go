package health

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
)

type host struct {
	component.Host
	heard []string
}

func (h *host) Report(event *componentstatus.Event) {
	h.heard = append(h.heard, fmt.Sprint(event.Status(), " ", event.Err()))
}

func TestEveryHostHearsEachChangeOnce(t *testing.T) {
	var status Status
	var early, late host
	status.AddHost(&early)
	status.Set(Connection, nil)
	status.Set(Rules, errors.New("deactivated"))
	status.AddHost(&late)
	status.Set(Connection, errors.New("down"))
	status.Set(Connection, errors.New("down"))
	status.Set(Connection, nil)
	status.Set(Rules, nil)
	status.Close()
	status.Set(Connection, errors.New("down"))

	want := []string{
		"StatusRecoverableError deactivated",
		"StatusRecoverableError down\ndeactivated",
		"StatusRecoverableError deactivated",
		"StatusOK <nil>",
	}
	assert.Equal(t, want, early.heard)
	assert.Equal(t, want, late.heard)
}
