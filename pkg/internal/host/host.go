// Package host runs trains for a worker, an in-process invoker or a unit test: it finds the handler, holds it to its
// deadline, keeps its heartbeat, and calls the hooks.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/run"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// Margin is the time that a host keeps back from a train, to stop it, call the hooks and answer.
const Margin = 2 * time.Second

// longest limits a train that nothing else does, as in a direct call over HTTP. It is the most that Lambda would give.
const longest = 15 * time.Minute

// Config sets up a Host.
type Config struct {
	// Trains, if it has any, are the declarations that need a handler, where their Policy.Worker is Worker.
	Trains   train.Set
	Worker   string
	Classify failure.Classifier
	Hooks    train.Hooks
	Logger   *slog.Logger
	Codec    run.Codec
	// Journal opens the record of a claimed job. It is nil for a host that has no table.
	Journal func(wire.Request) Journal
}

// Host runs trains.
type Host struct {
	config   Config
	handlers map[string]train.Handler
	trains   train.Set
	strays   atomic.Int32
}

// New checks the handlers and returns a host for them.
func New(config Config, handlers []train.Handler) (*Host, error) {
	if len(handlers) == 0 {
		return nil, errors.New("no handlers are given")
	}
	h := &Host{config: config, handlers: map[string]train.Handler{}}
	var declared []train.Declaration
	for i, handler := range handlers {
		if handler.Declaration == nil || handler.Body == nil {
			return nil, fmt.Errorf("handler %d has no function", i+1)
		}
		h.handlers[handler.Name()] = handler
		declared = append(declared, handler)
	}
	h.trains = train.NewSet(declared...)

	problems := []error{h.trains.Validate(), config.Trains.Validate()}
	for _, name := range config.Trains.Names() {
		policy, _ := config.Trains.Policy(name)
		if _, handled := h.handlers[name]; !handled && policy.Worker == config.Worker {
			problems = append(problems, fmt.Errorf("train %q is declared, and has no handler", name))
		}
	}
	return h, errors.Join(problems...)
}

// Tainted reports whether a train that would not stop is still running. Its job has been given up, so the process must
// take no more work: on Lambda the train would thaw in the next invocation.
func (h *Host) Tainted() bool { return h.strays.Load() > 0 }

// Result is a reply, with the error that stays in this process.
type Result struct {
	wire.Reply
	Err error
}

// Run runs one attempt, and returns before ctx's deadline whatever the train does.
func (h *Host) Run(ctx context.Context, request wire.Request) Result {
	handler, ok := h.handlers[request.Train]
	if !ok {
		return Result{Reply: wire.UnknownTrain(request.Train, h.trains.Names())}
	}
	started := time.Now()
	a := attempt{host: h, claim: request.Claim, started: started, windDown: margin(ctx, started) / 4}
	a.deadline = deadline(ctx, started, handler.Policy(), request.Claim)
	if a.tooLate() {
		return Result{Reply: wire.Failure(wire.Undelivered, failure.Unclassified, "the train was not started: its deadline had passed")}
	}

	config := run.Config{
		JobID: request.ID, Train: request.Train, Attempt: 1,
		Classify: h.config.Classify, Logger: h.config.Logger, Codec: h.config.Codec,
	}
	if claim := request.Claim; claim != nil {
		config.Attempt, config.Series = claim.Attempt, claim.Series
		a.journal = noTable{}
		if h.config.Journal != nil {
			a.journal = h.config.Journal(request)
		}
		config.Checkpoints = a.journal
	}

	output, end := a.supervise(ctx, config, func(ctx context.Context) ([]byte, error) {
		output, err := handler.Body(ctx, h.config.Codec, request.Input)
		if len(output) > wire.MaxOutputBytes {
			return nil, failure.Mark(fmt.Errorf("the train finished, and its output of %d bytes is over Lambda's limit of %d",
				len(output), wire.MaxOutputBytes), failure.Permanent)
		}
		return output, err
	})
	result := Result{Reply: wire.Reply{Outcome: end.Outcome, Output: output}, Err: end.Err}
	if end.Outcome != job.OutcomeSucceeded {
		result.Detail = wire.Trim(end.Detail)
	}
	result.Checkpointed = a.journal != nil && a.journal.Saved()
	return result
}

// deadline returns the earliest of the limits on a train.
func deadline(ctx context.Context, now time.Time, policy train.Policy, claim *wire.Claim) (earliest time.Time) {
	limit := func(t time.Time) {
		if !t.IsZero() && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	if end, ok := ctx.Deadline(); ok {
		limit(end.Add(-margin(ctx, now)))
	}
	timeout := policy.Timeout
	if claim != nil {
		limit(claim.Deadline)
		timeout = cmp.Or(millis(claim.TimeoutMillis), timeout)
	}
	if timeout > 0 {
		limit(now.Add(timeout))
	}
	return cmp.Or(earliest, now.Add(longest))
}

// margin is Margin, or less where that would leave the train too little.
func margin(ctx context.Context, now time.Time) time.Duration {
	if end, ok := ctx.Deadline(); ok {
		return min(Margin, end.Sub(now)/3)
	}
	return Margin
}

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
