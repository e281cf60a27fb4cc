package host

import (
	"context"
	"errors"
	"time"

	"github.com/shunt/shunt/pkg/internal/run"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

type attempt struct {
	host     *Host
	claim    *wire.Claim // nil in a direct call
	journal  Journal     // nil in a direct call
	started  time.Time
	deadline time.Time
	// windDown is how long a train that was told to stop gets to do so, and then how long a hook gets.
	windDown time.Duration
}

func (a *attempt) tooLate() bool {
	passed := func(t time.Time) bool { return !t.IsZero() && !a.started.Before(t) }
	return passed(a.deadline) || a.claim != nil && passed(a.claim.BeatBy)
}

type returned struct {
	output       []byte
	err, stopped error
}

// supervise runs work in a goroutine of its own, so that there is an answer even if work exits it or never returns.
func (a *attempt) supervise(ctx context.Context, config run.Config, work func(context.Context) ([]byte, error)) ([]byte, run.Ending) {
	// limits ends when the train has to stop. A cancel is only a request, so it ends runCtx alone.
	limits, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	limits, release := context.WithDeadlineCause(limits, a.deadline, run.ErrDeadline)
	defer release()
	runCtx, cancel := context.WithCancelCause(limits)
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	if ctx.Err() != nil {
		cancel(context.Cause(ctx))
	}

	r := run.New(runCtx, config)
	if a.claim != nil {
		defer a.keepBeating(limits, r, stop, cancel)()
	}
	hooks := a.host.config.Hooks
	event := train.Event{JobID: r.JobID, Train: r.Train, Attempt: r.Attempt}
	a.call(r, hooks.OnStarted, event, limits.Done())

	done := make(chan returned, 1)
	var output []byte
	go run.Guard(
		func() (err error) {
			if err = context.Cause(runCtx); err == nil {
				output, err = work(r.Context())
			}
			return err
		},
		func(err error) { done <- returned{output, err, a.stopped(runCtx)} })
	result := a.await(limits, runCtx, done)

	end := r.Conclude(result.err, result.stopped)
	event.Outcome, event.Class, event.Junction = end.Outcome, end.Detail.Class, end.Detail.Junction
	event.Err, event.Duration = end.Err, time.Since(a.started)
	hook := hooks.OnFailed
	switch end.Outcome {
	case job.OutcomeSucceeded:
		hook = hooks.OnSucceeded
	case job.OutcomeCancelled:
		hook = hooks.OnCancelled
	}
	if hook != nil {
		overdue := make(chan struct{})
		defer context.AfterFunc(limits, func() { time.AfterFunc(a.windDown, func() { close(overdue) }) })()
		a.call(r, hook, event, overdue)
	}
	return result.output, end
}

// stopped returns why the train was stopped, if it was. It also looks at the clock, because a connection that was given
// the context's deadline can fail a moment before the context does.
func (a *attempt) stopped(ctx context.Context) error {
	cause := context.Cause(ctx)
	if cause == nil && !time.Now().Before(a.deadline) {
		return run.ErrDeadline
	}
	return cause
}

// await waits for the train. One that outstays its limits is given up, and taints the host until it returns.
func (a *attempt) await(limits, runCtx context.Context, done <-chan returned) returned {
	select {
	case result := <-done:
		return result
	case <-limits.Done():
	}
	select {
	case result := <-done:
		return result
	case <-time.After(a.windDown):
	}
	a.host.strays.Add(1)
	go func() {
		<-done
		a.host.strays.Add(-1)
	}()
	<-runCtx.Done()
	cause := context.Cause(runCtx)
	return returned{err: run.Abandoned(cause), stopped: cause}
}

// call runs a hook, and waits for it no longer than until overdue.
func (a *attempt) call(r *run.Run, hook func(context.Context, train.Event), event train.Event, overdue <-chan struct{}) {
	if hook == nil {
		return
	}
	done := make(chan error, 1)
	go run.Guard(
		func() error { hook(context.WithoutCancel(r.Context()), event); return nil },
		func(err error) { done <- err })
	select {
	case err := <-done:
		if panicked, ok := errors.AsType[*run.PanicError](err); ok {
			r.Log().Error("a hook panicked", "panic", panicked.Error(), "stack", panicked.Stack)
		}
	case <-overdue:
		r.Log().Error("a hook outlasted its attempt, and was left behind")
	}
}
