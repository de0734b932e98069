// Package health merges the receiver's problems into one component status.
package health

import (
	"errors"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
)

// Part is a part of the receiver that can have a problem.
type Part int

// The parts, in the order in which a status names their problems.
const (
	Connection Part = iota
	Subscriptions
	Rules
	Files
	Storage
	parts
)

// Status reports to the hosts of all signals. Its zero value is healthy, and it is safe for concurrent use.
type Status struct {
	mu       sync.Mutex
	hosts    []component.Host
	problems [parts]error
	closed   bool
}

// AddHost makes host hear of the present problems and of every change.
func (s *Status) AddHost(host component.Host) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hosts = append(s.hosts, host)
	if event := s.event(); event.Err() != nil {
		componentstatus.ReportStatus(host, event)
	}
}

// Set records the problem of a part, or with nil that it has none.
func (s *Status) Set(part Part, problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.problems[part]
	if s.closed || before == nil && problem == nil || before != nil && problem != nil && before.Error() == problem.Error() {
		return
	}
	s.problems[part] = problem
	event := s.event()
	for _, host := range s.hosts {
		componentstatus.ReportStatus(host, event)
	}
}

// Problem returns the problem of a part, or nil.
func (s *Status) Problem(part Part) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.problems[part]
}

// Close ends all reports, since a component that is stopping cannot become healthy.
func (s *Status) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

func (s *Status) event() *componentstatus.Event {
	if err := errors.Join(s.problems[:]...); err != nil {
		return componentstatus.NewRecoverableErrorEvent(err)
	}
	return componentstatus.NewEvent(componentstatus.StatusOK)
}
