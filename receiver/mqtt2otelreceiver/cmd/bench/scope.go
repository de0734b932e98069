package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
)

// A scope stands in for a test, so that a run can use package testenv.
type scope struct {
	err      error
	cleanups []func()
}

// inScope runs f until it ends or fails, and then ends all that it started.
func inScope(f func(*scope)) error {
	s := &scope{}
	s.call(func() { f(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		s.call(cleanup)
	}
	return s.err
}

// call gives f a goroutine for FailNow to end.
func (s *scope) call(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

// check ends the run if err is not nil.
func (s *scope) check(err error) {
	if err != nil {
		s.Errorf("%w", err)
		s.FailNow()
	}
}

func (s *scope) Errorf(format string, args ...any) {
	s.err = errors.Join(s.err, fmt.Errorf(format, args...))
}

func (*scope) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
func (*scope) FailNow()                        { runtime.Goexit() }
func (*scope) Helper()                         {}
func (s *scope) Failed() bool                  { return s.err != nil }
func (s *scope) Cleanup(f func())              { s.cleanups = append(s.cleanups, f) }

func (s *scope) TempDir() string {
	dir, err := os.MkdirTemp("", "mqtt2otel-bench")
	s.check(err)
	s.Cleanup(func() { s.check(os.RemoveAll(dir)) })
	return dir
}
