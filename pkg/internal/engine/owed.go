package engine

import (
	"context"
	"errors"

	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/job"
)

// followUp does the work that a step left owed, or that someone else has left for too long. A failure is only logged:
// the record has a due entry for it.
func (o operation) followUp(ctx context.Context, r decide.Record, step decide.Step) {
	if !r.Owes() || !step.Write && o.Clock.Now().Before(r.Owed.Due) {
		return
	}
	if err := o.pay(ctx, r); err != nil {
		o.log(&r).ErrorContext(ctx, "work that is owed is left to the reaper", "error", err)
	}
}

// pay does all the work that r owes, and then strikes out what was done.
func (o operation) pay(ctx context.Context, r decide.Record) error {
	var errs []error
	done := func(owed bool, work func() error) bool {
		if !owed {
			return false
		}
		err := work()
		errs = append(errs, err)
		return err == nil
	}
	paid := decide.Payment{Generation: r.Generation, Owed: decide.Owed{
		Serial:    r.Owed.Serial,
		Letter:    done(r.Owed.Letter, func() error { return o.sendLetter(ctx, &r) }),
		Sweep:     done(r.Owed.Sweep, func() error { return o.requestSweep(ctx) }),
		Reference: done(r.Owed.Reference, func() error { return o.Jobs.Send(ctx, reference(&r)) }),
		Tidy:      done(r.Owed.Tidy, func() error { return o.Tidy(ctx, &r) }),
	}}
	for _, token := range r.Answers() {
		if o.Tasks == nil {
			break
		}
		// Whoever sent the job chose the token, so a refusal is the job's trouble and not the stack's.
		if err := o.answer(ctx, &r, token); err != nil {
			o.log(&r).ErrorContext(ctx, "a task could not be answered, and will be tried again", "error", err)
		} else {
			paid.Tokens = append(paid.Tokens, token)
		}
	}
	_, _, err := o.apply(ctx, r, store.Presumed, func(r *decide.Record, m decide.Moment) decide.Step { return decide.Paid(r, paid, m) })
	return errors.Join(append(errs, err)...)
}

func reference(r *decide.Record) queue.Message {
	return queue.Ref{ID: r.ID, Generation: r.Generation}.Message()
}

func (e *Engine) sendLetter(ctx context.Context, r *decide.Record) error {
	original, err := e.Original(ctx, r)
	if err != nil {
		return err
	}
	message := queue.Message{Body: original.Body, Attributes: original.Attributes}
	return e.DeadLetters.Send(ctx, queue.Letter(message, r.Reason, r.Stamp()))
}

func (e *Engine) answer(ctx context.Context, r *decide.Record, token string) (err error) {
	if r.State != job.Succeeded {
		return e.Tasks.Fail(ctx, r.ID, token, obituary(r))
	}
	if r.Output.Data, err = e.Load(ctx, r, r.Output); err != nil {
		return err
	}
	return e.Tasks.Succeed(ctx, r.ID, token, r.Output.Data)
}
