// Package engine carries out what package decide decides, in the order that keeps a job safe: side items, then the
// record, then the work that the record says is owed, and only then the message. Every handler and every operator's
// action goes through it.
package engine

import (
	"context"
	"log/slog"
	"strconv"
	"time"

	"github.com/shunt/shunt/pkg/internal/clock"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/envelope"
	"github.com/shunt/shunt/pkg/internal/logline"
	"github.com/shunt/shunt/pkg/internal/metrics"
	"github.com/shunt/shunt/pkg/internal/queue"
	"github.com/shunt/shunt/pkg/internal/store"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// Engine is one process's view of a stack. The store's timings, randomness and parallelism are the engine's too.
type Engine struct {
	*store.Store
	Jobs, DeadLetters queue.Queue
	// Tasks is nil in a process that leaves task tokens to the reaper.
	Tasks  Tasks
	Clock  clock.Clock
	Logger *slog.Logger
	Meter  metrics.Meter

	// Bindings are by the name of the queue.
	Bindings map[string]envelope.Binding
	// Trains, Routes and MaxReceives are for an invoker. Routes are by Policy.Worker.
	Trains      train.Set
	Routes      map[string]Route
	MaxReceives int
	// ReleaseRate is how many parked jobs of one lane return to the queue per second.
	ReleaseRate int

	holds holdCache
	sweep sweepRequests
}

// Runner is a way to reach a train. It never sends a request twice.
type Runner interface {
	Run(context.Context, wire.Request) wire.Reply
}

// Route is a worker.
type Route struct {
	Runner
	// Timeout is the most that it can give a train.
	Timeout time.Duration
}

// Tasks answers Step Functions task tokens. A token that can never be answered is no error.
type Tasks interface {
	Succeed(ctx context.Context, jobID, token string, output []byte) error
	Fail(ctx context.Context, jobID, token string, failure wire.Payload) error
}

// operation is one thing that the engine does for one job. All of its decisions share a token.
type operation struct {
	*Engine
	token string
}

func (e *Engine) begin() operation { return operation{e, strconv.FormatUint(e.Random(), 36)} }

func (o operation) moment() decide.Moment {
	return decide.Moment{Now: o.Clock.Now(), Timings: o.Timings, Token: o.token, Jitter: float64(o.Random()>>11) / (1 << 53)}
}

type rule func(*decide.Record, decide.Moment) decide.Step

// apply is the one way in which a record changes.
func (o operation) apply(ctx context.Context, known decide.Record, how store.Knowledge, decision rule) (decide.Record, decide.Step, error) {
	var before decide.Record
	r, step, err := o.Update(ctx, known, how, func(r *decide.Record) decide.Step {
		m := o.moment()
		before = *r
		step := decision(r, m)
		r.Seal(m)
		return step
	})
	if err == nil {
		o.observe(ctx, &before, &r, step.Log)
	}
	return r, step, err
}

// persist is apply with up to limit tries, or as many as ctx allows if that is 0. A try that failed may have landed, so
// the next one reads first.
func (o operation) persist(ctx context.Context, limit int, known decide.Record, how store.Knowledge, decision rule) (r decide.Record, step decide.Step, err error) {
	err = clock.Retry(ctx, o.Clock, limit, func() (err error) {
		r, step, err = o.apply(ctx, known, how, decision)
		how = store.Unread
		return err
	})
	return r, step, err
}

// observe logs and counts what a change means: one line for each attempt that ended, or else for a death.
func (e *Engine) observe(ctx context.Context, before, r *decide.Record, ended []decide.Entry) {
	entered := r.State != before.State || r.Generation != before.Generation || r.Nonce != before.Nonce
	if entered && r.State == job.Succeeded {
		ended = append(ended, r.Success())
	}
	if entered && r.State == job.Dead {
		e.Meter.Death(r.Reason)
		if len(ended) == 0 {
			e.log(r).WarnContext(ctx, "job died", "state", r.State, "reason", r.Reason, "error", r.Failure.Message)
		}
	}
	for _, a := range ended {
		e.Meter.Attempt(a.Attempt)
		level, attrs := logline.Attempt(r.ID, r.Train, a.Attempt)
		attrs = append(attrs, slog.String("state", string(r.State)))
		switch r.State {
		case job.Dead:
			attrs = append(attrs, slog.String("reason", string(r.Reason)))
		case job.Waiting:
			attrs = append(attrs, slog.Time("retryAt", r.NotBefore))
		}
		e.Logger.LogAttrs(ctx, level, "attempt ended", attrs...)
	}
}

func (e *Engine) log(r *decide.Record) *slog.Logger {
	return e.Logger.With("jobId", r.ID, "train", r.Train, "attempt", r.Attempts)
}
