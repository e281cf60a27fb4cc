// Package traintest runs a train in a unit test, with no AWS. The attempt goes through the same code as in a worker,
// JSON included, and what follows is decided by the same rules as in an invoker.
package traintest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/shunt/shunt/pkg/failure"
	"github.com/shunt/shunt/pkg/internal/decide"
	"github.com/shunt/shunt/pkg/internal/fastjson"
	"github.com/shunt/shunt/pkg/internal/host"
	"github.com/shunt/shunt/pkg/internal/wire"
	"github.com/shunt/shunt/pkg/job"
	"github.com/shunt/shunt/pkg/train"
)

// Runner runs one train. Train and Func are required.
type Runner[In, Out any] struct {
	Train train.Train[In, Out]
	Func  func(context.Context, In) (Out, error)
	// Classify and Hooks are the worker's. Default: none.
	Classify failure.Classifier
	Hooks    train.Hooks
	// JobID is what train.JobID returns. Default: "test".
	JobID string
	// Logger is what train.Logger is made from. Default: slog's.
	Logger *slog.Logger
}

// Result is one attempt, and what would follow it.
type Result[Out any] struct {
	Outcome job.Outcome
	// Output is set if the attempt succeeded, and Err is the very error that the train returned if it did not.
	Output Out
	Err    error
	// Detail has the class, the junction and the rest of what the worker would answer.
	failure.Detail
	// State is Succeeded, Waiting for a retry after at most RetryIn, or Dead for a Reason.
	State   job.State
	Reason  job.Reason
	RetryIn time.Duration
}

// defaultTimeout is what the template's worker gives a train.
const defaultTimeout = time.Minute - host.Margin

// Once runs the first attempt of a job. It panics if the train's declaration is bad or the input does not encode,
// which are mistakes in the test.
func (r Runner[In, Out]) Once(ctx context.Context, input In) Result[Out] {
	return r.run(ctx, input, 1)[0]
}

// Run runs a job until it succeeds or dies, and returns every attempt. Checkpoints carry over, and backoff takes no time.
// It panics where [Runner.Once] does.
func (r Runner[In, Out]) Run(ctx context.Context, input In) []Result[Out] {
	return r.run(ctx, input, -1)
}

func (r Runner[In, Out]) run(ctx context.Context, input In, limit int) (results []Result[Out]) {
	saved := &memory{}
	h, err := host.New(host.Config{
		Classify: r.Classify, Hooks: r.Hooks, Logger: r.Logger, Codec: fastjson.Codec,
		Journal: func(wire.Request) host.Journal { return saved },
	}, []train.Handler{r.Train.Handle(r.Func)})
	message := r.Train.Job(input, job.WithID(cmp.Or(r.JobID, "test")))
	body, invalid := message.Encode()
	if err = cmp.Or(err, invalid); err != nil {
		panic(fmt.Errorf("traintest: %w", err))
	}

	gate := decide.Gate{Policy: r.Train.Policy()}
	gate.Policy.Timeout = cmp.Or(gate.Policy.Timeout, defaultTimeout)
	arrival := decide.Arrival{Train: message.Train, Original: func() []byte { return body }}
	record := decide.Record{ID: message.ID}
	for m := (decide.Moment{Now: time.Now(), Timings: decide.StandardTimings}); len(results) != limit; m.Now = record.NotBefore {
		m.Token = strconv.Itoa(len(results))
		if decide.Admit(&record, arrival, gate, m).Next != decide.Run { // its lifetime ended during the wait
			last := &results[len(results)-1]
			last.State, last.Reason, last.RetryIn = record.State, record.Reason, 0
			break
		}
		claim := record.Leave(m.Timings)
		claim.Deadline, claim.BeatBy = time.Now().Add(gate.Policy.Timeout), time.Time{} // the train runs in real time
		ended := h.Run(ctx, wire.Request{Message: message, Claim: claim})
		decide.Settle(&record, record.Claim, ended.Reply, arrival, m)

		result := Result[Out]{Outcome: ended.Outcome, Err: ended.Err, Detail: ended.Detail, State: record.State, Reason: record.Reason}
		switch record.State {
		case job.Waiting:
			result.RetryIn = record.NotBefore.Sub(m.Now)
		case job.Succeeded:
			result.Err = fastjson.Codec.Decode(ended.Output, &result.Output)
		}
		if results = append(results, result); record.State.Finished() {
			break
		}
	}
	return results
}

// memory is a journal that keeps checkpoints in a map.
type memory struct{ outputs sync.Map }

func (m *memory) Load(_ context.Context, key string) ([]byte, error) {
	saved, _ := m.outputs.Load(key)
	output, _ := saved.([]byte)
	return output, nil
}

func (m *memory) Save(_ context.Context, key, _ string, output []byte) error {
	m.outputs.Store(key, output)
	return nil
}

func (m *memory) Saved() bool                              { return true }
func (m *memory) Beat(context.Context) (host.Pulse, error) { return host.Pulse{}, nil }
