// Package supervise keeps a panic within the request or background task that raised it.
package supervise

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
)

// ErrPanic marks an error that was a panic.
var ErrPanic = errors.New("internal error")

// A task that fails is restarted after a pause that doubles between these bounds.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

// Supervisor logs and counts the panics of one component.
type Supervisor struct {
	Logger *zap.Logger
	// OnPanic, if set, is told the task's name; components count it in their own metrics.
	OnPanic func(task string)
}

// Do calls work and turns a panic into an error that wraps ErrPanic.
func (s Supervisor) Do(task string, work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err = fmt.Errorf("%w in %s: %v", ErrPanic, task, cause)
		if s.Logger != nil {
			s.Logger.Error("Recovered from a panic", zap.Error(err), zap.Stack("stack"))
		}
		if s.OnPanic != nil {
			s.OnPanic(task)
		}
	}()
	return work()
}

// Run calls work until it returns nil or ctx ends, pausing after each error or panic.
func (s Supervisor) Run(ctx context.Context, task string, work func(context.Context) error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		err := s.Do(task, func() error { return work(ctx) })
		if err == nil || ctx.Err() != nil {
			return
		}
		if time.Since(started) > longestPause {
			pause = firstPause
		}
		if s.Logger != nil {
			s.Logger.Warn("A background task failed and will be restarted",
				zap.String("task", task), zap.Duration("pause", pause), zap.Error(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
